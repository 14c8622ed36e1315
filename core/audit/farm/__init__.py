"""An audit in tasks for a render farm: the files between them, and the job that orders them."""
