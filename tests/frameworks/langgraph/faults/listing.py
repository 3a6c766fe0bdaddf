import pickle
from contextlib import suppress

from tests.frameworks.langgraph.faults.support import table_fault
from tests.frameworks.langgraph.savers import TableSaver, damage_tables, get_key


@table_fault("list_returns_one_namespace_newest_first")
class ListsEveryNamespaceForTheRoot(TableSaver):
    def list(self, config, **query):
        keys = {key: value for key, value in config["configurable"].items() if value}
        return super().list({"configurable": keys}, **query)


@table_fault("list_returns_a_long_history")
class ReadsOnePage(TableSaver):
    def find_keys(self, *pattern):
        return super().find_keys(*pattern)[:1000]


@table_fault("list_pages_with_before_and_limit")
class LimitsBeforeTheCursor(TableSaver):
    def list(self, config, *, before=None, **query):
        items = super().list(config, **query)
        return [item for item in items if not before or item.checkpoint["id"] < get_key(before)[2]]


@table_fault("list_filters_by_metadata")
class LimitsBeforeFiltering(TableSaver):
    def list(self, config, *, filter=None, **query):
        items = super().list(config, **query)
        return [item for item in items if self.is_match(item.metadata, filter or {})]


@table_fault("list_filters_by_metadata")
class IgnoresFalsyFilterValues(TableSaver):
    def is_match(self, metadata, filter):
        return super().is_match(metadata, {key: filter[key] for key in filter if filter[key]})


@table_fault("list_takes_filter_keys_literally")
class InterpretsFilterOperators(TableSaver):
    def is_match(self, metadata, filter):
        return all(
            metadata.get(key) != value["$ne"]
            if isinstance(value, dict)
            else metadata.get(key) == value
            for key, value in filter.items()
        )


@table_fault("list_filters_by_lists_and_objects")
class MatchesOnlyScalars(TableSaver):
    def is_match(self, metadata, filter):
        scalars = {key: value for key, value in metadata.items() if isinstance(value, str | int)}
        return super().is_match(scalars, filter)


@table_fault("list_follows_the_keys_of_the_config")
class ListsOnlyTheRootByDefault(TableSaver):
    def list(self, config, **query):
        keys = {"checkpoint_ns": ""} | config["configurable"]
        return super().list({"configurable": keys}, **query)


@table_fault("list_without_a_config_covers_every_thread")
class IgnoresTheFilterWithoutAConfig(TableSaver):
    def list(self, config, *, filter=None, **query):
        return super().list(config, filter=config and filter, **query)


@table_fault("list_fills_the_limit_or_raises_over_damage", damage=damage_tables)
class SkipsDamageAfterLimiting(TableSaver):
    def list(self, config, *, limit=None, **_):
        for key in self.find_keys(*get_key(config))[:limit]:
            with suppress(pickle.UnpicklingError):
                yield self.load_tuple(key)


@table_fault("put_completes_while_an_iterator_is_open")
class YieldsUnderItsLock(TableSaver):
    def list(self, config, **query):
        with self.tables.lock:
            yield from super().list(config, **query)


@table_fault("list_without_a_config_covers_every_thread")
class OmitsAThread(TableSaver):
    def list(self, config, **query):
        items = [*super().list(config, **query)]
        return items if config else items[1:]
