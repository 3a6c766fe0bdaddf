"""Stores that alter values, confuse ids or share objects with their callers."""

import base64
import copy
import json
import os
import re
import struct
import unicodedata
import zlib
from functools import partial

from tests.faults import IN_MEMORY, fault
from tests.faults.transcript_bases import DictStore, JsonLinesStore, SqliteStore, take_last

in_memory = partial(fault, "transcript", lacks=IN_MEMORY)
on_disk = partial(fault, "transcript")
ORDINARY = ["ordinary_values_round_trip"]
AWKWARD = ["awkward_values_are_exact_or_refused"]
PORTABLE = ["portable_ids_stay_apart"]
OTHER_IDS = ["other_ids_are_exact_or_refused"]


class ValueTransformer(DictStore):
    """Applies `transform_value` to every value of one type, at any depth."""

    value_type = str

    def encode(self, message):
        return json.dumps(self._transform_tree(message))

    def _transform_tree(self, value):
        if isinstance(value, dict):
            value = {key: self._transform_tree(item) for key, item in value.items()}
        elif isinstance(value, list):
            value = [self._transform_tree(item) for item in value]
        return self.transform_value(value) if type(value) is self.value_type else value


@in_memory(caught_by=ORDINARY)
class NormalisesUnicode(ValueTransformer):
    def transform_value(self, text):
        return unicodedata.normalize("NFC", text)


@in_memory(caught_by=ORDINARY)
class TrimsText(ValueTransformer):
    def transform_value(self, text):
        return text.strip()


@in_memory(caught_by=ORDINARY)
class TranslatesNewlines(ValueTransformer):
    def transform_value(self, text):
        return text.replace("\r\n", "\n")


@in_memory(caught_by=ORDINARY)
class DecodesTextAgain(ValueTransformer):
    def transform_value(self, text):
        return json.loads(text) if text in ("123", "null", "{}") else text


@in_memory(caught_by=ORDINARY)
class ReformatsDates(ValueTransformer):
    def transform_value(self, text):
        return re.sub(r"^(\d{4}-\d\d-\d\dT[\d:]+)Z$", r"\1+00:00", text)


@in_memory(caught_by=ORDINARY)
class RebuildsDataUrls(ValueTransformer):
    def transform_value(self, text):
        if parts := re.fullmatch(r"(data:[\w/]+).*;base64,(.*)", text):
            return f"{parts[1]};base64,{base64.b64encode(base64.b64decode(parts[2])).decode()}"
        return text


@in_memory(caught_by=ORDINARY)
class DropsNulls(ValueTransformer):
    value_type = dict

    def transform_value(self, fields):
        return {key: value for key, value in fields.items() if value is not None}


@in_memory(caught_by=ORDINARY)
class BooleansAsIntegers(ValueTransformer):
    value_type, transform_value = bool, int


@in_memory(caught_by=ORDINARY)
class FifteenDigits(ValueTransformer):
    value_type = float

    def transform_value(self, number):
        return float(f"{number:.15g}") if abs(number) < 1e300 else number


@in_memory(caught_by=ORDINARY)
class ThirtyTwoBits(ValueTransformer):
    value_type = int

    def transform_value(self, number):
        return struct.unpack("i", struct.pack("I", number % 2**32))[0]


@in_memory(caught_by=ORDINARY)
class KeepsItsOwnFieldInTheMessage(DictStore):
    def decode(self, record):
        return {key: value for key, value in json.loads(record).items() if key != "_id"}


@in_memory(caught_by=ORDINARY)
class SkipsEmptyMessages(DictStore):
    def append(self, session_id, messages):
        super().append(session_id, [message for message in messages if message])


@on_disk(caught_by=[*ORDINARY, "every_character_round_trips", "corpus_round_trips"])
class SplitsAtEveryLineBreak(JsonLinesStore):
    def encode(self, session_id, messages):
        return json.dumps([session_id, messages], ensure_ascii=False).encode() + b"\n"

    def read_batches(self, path):
        text = path.read_text("utf-8") if path.exists() else ""
        return [json.loads(line) for line in text.splitlines()]


@in_memory(caught_by=["every_character_round_trips"])
class EscapesWithAPrivateCharacter(ValueTransformer):
    def transform_value(self, text):
        return text.replace("\uf8f0", "\0")


@in_memory(caught_by=["the_stores_own_markers_round_trip"])
class DecodesItsOwnMarker(DictStore):
    def decode(self, record):
        def decode_marker(fields):
            marked = isinstance(fields.get("!octets"), str)
            return base64.b64decode(fields["!octets"]) if marked else fields

        return json.loads(record, object_hook=decode_marker)


@in_memory(caught_by=["large_strings_round_trip"])
class TruncatesAtOneMillion(ValueTransformer):
    def transform_value(self, text):
        return text[:1_000_000]


@in_memory(caught_by=["huge_strings_are_exact_or_refused"])
class TruncatesAtSixteenMebibytes(ValueTransformer):
    def transform_value(self, text):
        return text[: 2**24 - 1]


@in_memory(caught_by=["large_batch_round_trips"])
class WritesOneChunk(DictStore):
    def add_records(self, stored, records):
        stored.extend(records[:1000])


@in_memory(caught_by=["batches_of_round_sizes_round_trip"])
class WritesAnEmptyRemainderWhole(DictStore):
    def add_records(self, stored, records):
        rest = len(records) % 128
        stored.extend(records[: len(records) - rest] + records[-rest:])


@in_memory(caught_by=["long_session_round_trips"])
class DropsOldestOverLimit(DictStore):
    def add_records(self, stored, records):
        stored[:] = [*stored, *records][-8192:]


@in_memory(caught_by=AWKWARD)
class CutsAtNul(ValueTransformer):
    def transform_value(self, text):
        return text.partition("\0")[0]


@in_memory(caught_by=AWKWARD)
class ReplacesSurrogates(ValueTransformer):
    def transform_value(self, text):
        return text.encode(errors="replace").decode()


@in_memory(caught_by=AWKWARD)
class SwallowsEncodingErrors(DictStore):
    def append(self, session_id, messages):
        try:
            json.dumps(messages, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            return
        super().append(session_id, messages)


@in_memory(caught_by=AWKWARD)
class ReadsLessDeepThanItWrites(DictStore):
    def decode(self, record):
        if record.count("{") > 200:
            raise ValueError("recursion limit exceeded")
        return json.loads(record)


@in_memory(caught_by=["awkward_text_is_accepted"])
class RefusesNul(DictStore):
    def encode(self, message):
        if "\\u0000" in (record := json.dumps(message)):
            raise ValueError("NUL cannot be stored")
        return record


@in_memory(caught_by=["big_integers_are_exact_or_refused"])
class ReadsDoubles(DictStore):
    def decode(self, record):
        return json.loads(record, parse_int=float)


@in_memory(caught_by=PORTABLE)
class FoldsCase(DictStore):
    make_key = staticmethod(str.lower)


@in_memory(caught_by=PORTABLE)
class CleansSeparators(DictStore):
    def make_key(self, session_id):
        return session_id.replace(":", "_")


@in_memory(caught_by=PORTABLE)
class CutsLongIds(DictStore):
    list_ids = None

    def make_key(self, session_id):
        return session_id[:100]


@in_memory(caught_by=PORTABLE)
class HashesWeakly(DictStore):
    list_ids = None

    def make_key(self, session_id):
        return zlib.crc32(session_id.encode())


@on_disk(caught_by=PORTABLE)
class NumericAffinity(SqliteStore):
    list_ids = None
    schema = SqliteStore.schema.replace("session TEXT", "session STRING")


@in_memory(caught_by=["the_stores_own_names_are_ids_like_any_other"])
class KeepsItsIndexAmongTheSessions(DictStore):
    def append(self, session_id, messages):
        super().append(session_id, messages)
        self.sessions["a-catalogue"] = []

    def list_ids(self):
        return [key for key, records in self.sessions.items() if records]


@in_memory(caught_by=OTHER_IDS)
class TrimsIds(DictStore):
    make_key = staticmethod(str.strip)


@in_memory(caught_by=OTHER_IDS)
class NormalisesIds(DictStore):
    list_ids = None
    make_key = staticmethod(partial(unicodedata.normalize, "NFC"))


@on_disk(caught_by=["ids_do_not_leave_the_location"])
class IdIsAPath(JsonLinesStore):
    def get_path(self, session_id):
        return self.directory / f"{session_id}.jsonl"


@on_disk(caught_by=["ids_do_not_leave_the_location"])
class GuardsOnlyItsWrites(IdIsAPath):
    def append(self, session_id, messages):
        if "/" in session_id:
            raise ValueError("not a session id")
        super().append(session_id, messages)


class ObjectStore(DictStore):
    encode = decode = staticmethod(copy.deepcopy)


@in_memory(caught_by=["append_leaves_its_arguments_alone"])
class StampsTheCallersMessage(DictStore):
    def encode(self, message):
        record = json.dumps(message)
        message.setdefault("id", "generated")
        return record


@in_memory(caught_by=["changing_an_argument_changes_nothing_stored"])
class CopiesShallowlyOnWrite(ObjectStore):
    encode = dict


@in_memory(caught_by=["changing_a_reply_changes_nothing_stored"])
class CopiesShallowlyOnRead(ObjectStore):
    decode = dict


@in_memory(caught_by=["changing_a_reply_changes_nothing_stored"])
class TailsAreNotCopied(ObjectStore):
    def read(self, session_id, last=None):
        if last is None:
            return super().read(session_id)
        return take_last(self.sessions.get(session_id, []), last)


@in_memory(caught_by=ORDINARY)
class ExpandsVariables(ValueTransformer):
    def transform_value(self, text):
        return os.path.expandvars(text)


@in_memory(caught_by=ORDINARY)
class ConvertsNumberedKeysToList(ValueTransformer):
    value_type = dict

    def transform_value(self, fields):
        is_list = fields and list(fields) == [str(number) for number in range(len(fields))]
        return list(fields.values()) if is_list else fields


@in_memory(caught_by=PORTABLE)
class CollapsesSeparators(DictStore):
    def make_key(self, session_id):
        return re.sub(r"(?<=\w):+(?=\w)", ":", session_id)
