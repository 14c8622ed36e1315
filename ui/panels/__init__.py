"""The sidebar. Panels only draw; they never compute."""
