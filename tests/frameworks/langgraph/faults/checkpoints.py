import json
import pickle

from langgraph.checkpoint.base import get_checkpoint_metadata
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from tests.frameworks.langgraph.faults.support import table_fault
from tests.frameworks.langgraph.savers import TableSaver, get_key, make_config


@table_fault("put_keeps_every_field", "plain_programs", "random_programs")
class DropsVersionsSeen(TableSaver):
    def put(self, config, checkpoint, *arguments):
        return super().put(config, checkpoint | {"versions_seen": {}}, *arguments)


@table_fault("put_keeps_every_field")
class DropsNullMetadata(TableSaver):
    def put(self, config, checkpoint, metadata, new_versions):
        metadata = {key: value for key, value in metadata.items() if value is not None}
        return super().put(config, checkpoint, metadata, new_versions)


@table_fault("put_keeps_every_field")
class AsyncPutReturnsTheParent(TableSaver):
    async def aput(self, config, *arguments):
        self.put(config, *arguments)
        return make_config(*get_key(config))


@table_fault("put_keeps_the_format_version")
class AssumesTheFormatVersion(TableSaver):
    def put(self, config, checkpoint, *arguments):
        return super().put(config, checkpoint | {"v": 4}, *arguments)


@table_fault("put_keeps_changed_and_unchanged_channels")
class ReadsEmptyChannelsAsNone(TableSaver):
    def put(self, config, checkpoint, metadata, new_versions):
        values = dict.fromkeys(new_versions) | checkpoint["channel_values"]
        return super().put(config, checkpoint | {"channel_values": values}, metadata, new_versions)


@table_fault("put_forks_from_any_checkpoint")
class ForksShareVersions(TableSaver):
    def get_next_version(self, current, channel):
        return (current or 0) + 1


@table_fault("put_forks_from_any_checkpoint")
class ParentIsTheLatest(TableSaver):
    def put(self, config, *arguments):
        keys = self.find_keys(*get_key(config)[:2])
        return super().put(make_config(*keys[0]) if keys else config, *arguments)


@table_fault("get_tuple_returns_the_greatest_id")
class OrdersByArrival(TableSaver):
    def find_keys(self, *pattern):
        return sorted(super().find_keys(*pattern), key=[*self.tables.checkpoints].index)[::-1]


@table_fault("get_tuple_returns_the_greatest_id")
class OrdersByTimestamp(TableSaver):
    def find_keys(self, *pattern):
        keys = super().find_keys(*pattern)
        return sorted(keys, key=lambda key: self.load_tuple(key).checkpoint["ts"], reverse=True)


@table_fault("get_tuple_matches_every_key_of_the_config")
class FallsBackToTheLatest(TableSaver):
    def get_tuple(self, config):
        return super().get_tuple(config) or super().get_tuple(
            make_config(*get_key(config)[:2], None)
        )


@table_fault("put_separates_threads_and_namespaces")
class BlobKeyOmitsTheNamespace(TableSaver):
    def get_blob_key(self, key, channel, version):
        return key[0], channel, version


@table_fault("put_can_be_repeated", "put_writes_may_precede_put")
class PutResetsWrites(TableSaver):
    def put(self, *arguments):
        config = super().put(*arguments)
        self.tables.writes.pop(get_key(config), None)
        return config


@table_fault("put_replaces_a_stored_checkpoint")
class IgnoresAReplacement(TableSaver):
    def put(self, config, checkpoint, *arguments):
        key = (*get_key(config)[:2], checkpoint["id"])
        if key not in self.tables.checkpoints:
            super().put(config, checkpoint, *arguments)
        return make_config(*key)


@table_fault("refused_put_changes_nothing")
class DeletesBeforeReplacing(TableSaver):
    def put(self, config, checkpoint, *arguments):
        self.tables.checkpoints.pop((*get_key(config)[:2], checkpoint["id"]), None)
        return super().put(config, checkpoint, *arguments)


@table_fault("put_merges_the_metadata_of_the_config")
class IgnoresConfigMetadata(TableSaver):
    def put(self, config, *arguments):
        return super().put(make_config(*get_key(config)), *arguments)


@table_fault("get_next_version_increases")
class UnpaddedVersions(TableSaver):
    def get_next_version(self, current, channel):
        return super().get_next_version(current, channel).lstrip("0")


@table_fault("sync_and_async_methods_share_their_data", "writes_of_another_saver_are_visible")
class CachesSyncReads(TableSaver):
    """Only this saver's sync `put` invalidates its cache."""

    def get_tuple(self, config):
        cache, key = vars(self).setdefault("cache", {}), get_key(config)
        return cache.setdefault(key, super().get_tuple(config))

    def put(self, *arguments):
        vars(self).pop("cache", None)
        return super().put(*arguments)

    async def aput(self, *arguments):
        return super().put(*arguments)


@table_fault("json_bytes_and_messages_round_trip", "typed_values_are_exact_or_refused")
class StoresUnknownTypesAsText(TableSaver):
    def dump(self, value):
        return pickle.dumps(json.loads(json.dumps(value, default=str)))


@table_fault("awkward_state_is_exact_or_refused")
class ReplacesLoneSurrogates(TableSaver):
    def dump(self, value):
        return pickle.dumps(JsonPlusSerializer().dumps_typed(value))

    def load(self, data):
        return JsonPlusSerializer().loads_typed(pickle.loads(data))


@table_fault("awkward_metadata_is_exact_or_refused")
class StripsNulFromMetadata(TableSaver):
    def put(self, config, checkpoint, metadata, new_versions):
        return super().put(
            config, checkpoint, get_checkpoint_metadata(config, metadata), new_versions
        )


@table_fault("put_accepts_nul")
class RefusesNulInMetadata(TableSaver):
    def put(self, config, checkpoint, metadata, new_versions):
        if "\\u0000" in json.dumps(metadata):
            raise ValueError("jsonb cannot store NUL")
        return super().put(config, checkpoint, metadata, new_versions)


@table_fault("large_values_and_many_channels_round_trip")
class TruncatesLargeValues(TableSaver):
    def dump(self, value):
        return pickle.dumps(value[:65_535] if isinstance(value, str | bytes) else value)


@table_fault("keys_do_not_collide_when_joined")
class JoinsKeysWithColons(TableSaver):
    def find_keys(self, *pattern):
        keys = super().find_keys(None, None, *pattern[2:])
        return [key for key in keys if ":".join(key[:2]) == ":".join(pattern[:2])]


@table_fault("namespaces_and_channels_stay_apart")
class ChannelsIgnoreCase(TableSaver):
    def get_blob_key(self, key, channel, version):
        return super().get_blob_key(key, channel.lower(), version)


@table_fault("arguments_are_neither_changed_nor_kept")
class PopsFromItsArgument(TableSaver):
    def put(self, config, checkpoint, *arguments):
        reply = super().put(config, checkpoint, *arguments)
        del checkpoint["channel_values"]
        return reply


@table_fault("replies_are_copies")
class SharesDecodedValues(TableSaver):
    def load(self, data):
        return vars(self).setdefault("cache", {}).setdefault(data, pickle.loads(data))


@table_fault("reads_of_absent_threads_retain_no_memory")
class RemembersAbsentThreads(TableSaver):
    def get_tuple(self, config):
        vars(self).setdefault("locks", {}).setdefault(get_key(config), object())
        return super().get_tuple(config)


@table_fault("put_keeps_changed_and_unchanged_channels")
class DropsChannelValues(TableSaver):
    def put(self, config, checkpoint, metadata, new_versions):
        return super().put(config, checkpoint, metadata, {})


@table_fault("put_keeps_every_field")
class ReturnsSerializedMetadata(TableSaver):
    def get_tuple(self, config):
        item = super().get_tuple(config)
        return item and item._replace(metadata=self.serde.dumps_typed(item.metadata))
