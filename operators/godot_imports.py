"""Handing the audit's advice to a Godot project."""

from typing import Any

from ..core.base.tasks import Job
from .audit import current_advice, has_audit
from .jobs import JobOperator
from .latest_audit import Latest


class MIPSCOPE_OT_write_godot_imports(JobOperator):
    """Set each texture's compression, size limit and mips in the .import file beside it. Other settings are kept"""

    bl_idname, bl_label = "mipscope.write_godot_imports", "Write Godot Import Settings"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return has_audit(cls)

    def start(self, context: Any) -> Job[Any]:
        from ..core.jobs.godot_imports import check_is_for_godot, write_imports

        assert Latest.audit is not None
        check_is_for_godot(Latest.audit.settings)
        sources = yield from current_advice(self, context.scene)
        locked = {source.texture for source in sources if source.choices.lock}
        return write_imports(each for each in Latest.audit.findings if each.texture not in locked)

    def finish(self, context: Any, result: Any) -> None:
        self.warn(result[:-1])
        self.report({"INFO"}, result[-1])
