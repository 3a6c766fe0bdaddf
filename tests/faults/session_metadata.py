"""Sessions that keep their metadata or panels wrongly."""

from sessiontck.reference.session import Session
from tests.faults.session_support import session_fault


@session_fault("a_lower_rank_keeps_off_the_title", "the_rank_of_a_title_survives_a_restore")
class LastTitleWins(Session):
    def set_title(self, title, source):
        self._update_metadata(title=title, titleSource=source)
        return True


@session_fault("a_lower_rank_keeps_off_the_title")
class EqualRankIsRefused(Session):
    def set_title(self, title, source):
        return source != self._metadata.get("titleSource") and super().set_title(title, source)


@session_fault("the_same_title_can_rise_in_rank")
class SkipsAnUnchangedTitle(Session):
    def set_title(self, title, source):
        return title == self._metadata.get("title") or super().set_title(title, source)


@session_fault("the_rank_of_a_title_survives_a_restore")
class RestoreDropsTheRank(Session):
    def restore_entries(self, *arguments):
        super().restore_entries(*arguments)
        self._metadata.pop("titleSource", None)


@session_fault("flags_can_be_undone")
class UnpinningKeepsTheGroup(Session):
    def set_pinned(self, pinned, group=None):
        self._update_metadata(pinned=pinned, **({"pinGroup": group} if group else {}))


@session_fault("tags_do_not_repeat")
class AddTagRepeats(Session):
    def add_tag(self, tag):
        self._metadata["tags"].append(tag)


@session_fault("each_setting_keeps_the_others")
class SettingReplacesTheConfig(Session):
    def _update_config(self, **settings):
        self._update_metadata(config=settings)


@session_fault("each_setting_keeps_the_others")
class TurnZeroIsAbsent(Session):
    def get_turn_count(self):
        return super().get_turn_count() or None


@session_fault("input_history_is_the_last_hundred")
class KeepsTheFirstPrompts(Session):
    def set_input_history(self, history):
        super().set_input_history(history[:100])


@session_fault("input_history_is_the_last_hundred")
class StoresAnEmptyHistory(Session):
    def set_input_history(self, history):
        self._update_config(inputHistory=history[-100:])


@session_fault("metadata_is_a_deep_copy")
class SharesItsConfig(Session):
    def metadata(self):
        return {**self._metadata, "tags": list(self._metadata["tags"])}


@session_fault("a_panel_keeps_its_newest_items")
class KeepsTheFirstSubagents(Session):
    def set_subagents(self, subagents):
        super().set_subagents(subagents[:100])


@session_fault("a_panel_keeps_its_newest_items")
class EmptyPanelIsUnset(Session):
    def _get_panel(self, name):
        return super()._get_panel(name) or None


@session_fault("panels_stay_out_of_the_snapshot")
class StoresTodosInTheConfig(Session):
    def set_todo_list(self, todos):
        super().set_todo_list(todos)
        self._update_config(todoList=todos)
