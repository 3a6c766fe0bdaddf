"""The baseline: a file of known failures, each with the signature that identifies it."""

import codecs
import io
import json
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sessiontck.conformance.harness.signature import (
    COARSE_FIELDS,
    FIELDS,
    Signature,
    format_signature,
    mask_volatile,
)
from sessiontck.conformance.harness.targets import NoVerdict
from sessiontck.conformance.report.model import Report, Result, is_failure
from sessiontck.spec.catalog import FUZZ_REQUIREMENT
from sessiontck.spec.redaction import redact
from sessiontck.spec.suggestions import format_unknown_name
from sessiontck.spec.text import sanitize_line, truncate_text

PLATFORMS = ("linux", "darwin", "win32", "cygwin", "freebsd", "openbsd", "netbsd", "sunos", "aix")
"""How `sys.platform` begins."""

_MAX_SUGGESTION_COUNT = 3  # Finding the nearest name is slow.
_SYNTAX = 'adapter check [platform] [flaky] [field="value"...] # reason'
_BARE_NAME = r'[^\s"#]\S*'
_FIELD = re.compile(r'\s+(\w+)="([^"]*)"')
_LINE = re.compile(
    rf'\s*(?P<adapter>"(?:[^"\\]|\\.)*"|{_BARE_NAME})'
    r'(?P<body>(?:\s+(?>\w+="[^"]*"|[^\s#]\S*))+)(?:\s+#(?P<reason>.*?))?\s*'
)


class Entry(NamedTuple):
    line: int
    adapter: str
    check: str
    platform: str
    """Empty for every platform."""
    flaky: bool
    reason: str
    signature: Signature
    """Empty for any failure of the check."""

    def matches_signature(self, signature: Signature, profile: str) -> bool:
        is_same_profile = self.signature.get("profile", profile) == profile
        return all(
            signature.get(name) == value
            for name, value in self.signature.items()
            if name != "profile" and (is_same_profile or name in COARSE_FIELDS)
        )


class Baseline:
    """A baseline file. If `is_updating`, it need not exist, and it accepts every failure."""

    def __init__(self, path: Path, is_updating: bool = False) -> None:
        """Raises `NoVerdict` if the file cannot be read, naming each malformed line."""
        self.is_updating = is_updating
        self._path = path
        self._name = sanitize_line(str(path))
        self._data = self._read_file()
        self._lines = self._split_lines()
        self._entries: defaultdict[tuple[str, str], list[Entry]] = defaultdict(list)
        self._pending: list[tuple[Result, Entry | None]] = []
        """The failures that the update records, each with the entry that it rewrites."""
        errors = []
        for number, line in enumerate(map(str.strip, self._lines), 1):
            if line and not line.startswith("#"):
                try:
                    entry = _parse_entry(number, line)
                    self._entries[entry.adapter, entry.check].append(entry)
                except ValueError as error:
                    errors.append(f"{self._name}:{number}: {error}")
        if errors:
            raise NoVerdict("\n".join([*errors[:20], f"A baseline line is: {_SYNTAX}"]))

    def match_result(self, result: Result, report: Report) -> bool:
        """Return whether `result` is a known failure, or will be once the update is written."""
        if result["outcome"] not in ("failed", "warned"):
            return False
        failure, entries = result["failure"], self._find_entries(result)
        entry = next(
            (e for e in entries if e.matches_signature(failure["signature"], report["profile"])),
            None,
        )
        if entry:
            result["outcome"], result["reason"] = "known", entry.reason
            if self.is_updating and not entry.signature:
                self._pending.append((result, entry))
            return True
        if self.is_updating and (entries or is_failure(result, report["strict"])):
            self._pending.append((result, entries[0] if entries else None))
            return True
        if entries:
            line, signature = entries[0].line, entries[0].signature
            failure["recorded"] = {"file": str(self._path), "line": line, "signature": signature}
        return False

    def finish_run(self, report: Report) -> None:
        """Add the stale entries to the report, or when updating rewrite the file."""
        stale = [
            entry
            for result in report["results"]
            if result["outcome"] == "passed"
            for entry in self._find_entries(result)
            if not entry.flaky
        ]
        report["notes"] += self._describe_unknown_checks(report)
        if self.is_updating:
            report["baseline_updated"] = "problem" not in report and self._update_file(
                report, stale
            )
            if not report["baseline_updated"]:
                report["notes"].append(f"{self._name} is left as it was, since there is no verdict")
        else:
            report["stale"] = [
                {"adapter": e.adapter, "check": e.check, "file": str(self._path), "line": e.line}
                for e in sorted(stale)
            ]
        note = "stops at its first failure, so it finds no new bug while it is in the baseline"
        report["notes"] += [
            sanitize_line(f"{result['adapter']}: {result['check']} {note}")
            for result in report["results"]
            if result["outcome"] == "known" and result["requirements"] == [FUZZ_REQUIREMENT]
        ]

    def _update_file(self, report: Report, stale: list[Entry]) -> bool:
        """Write the file, and only then mark the failures that it records as `known`."""
        lines = dict(enumerate(self._lines, 1))
        for entries in self._entries.values():
            for entry in entries:  # An earlier version may have recorded a secret.
                lines[entry.line] = lines[entry.line].replace(entry.reason, redact(entry.reason))
        for entry in stale:
            del lines[entry.line]
        added = {}
        for result, old in self._pending:
            signature = _select_signature(result, old)
            if old:
                lines[old.line] = _replace_signature(lines[old.line], signature)
            else:
                name = f"{_quote_name(result['adapter'])} {result['check']}"
                added[id(result)] = (
                    f"{name} {format_signature(signature)}  # {_make_reason(result)}"
                )
        try:
            # Results arrive in any order from several workers; the report's order is fixed.
            new_lines = [added[id(result)] for result in report["results"] if id(result) in added]
            self._write_file("".join(lines.values()), new_lines)
        except OSError as error:
            hint = "Check the directory's permissions and free space."
            report["problem"] = f"cannot write {self._name}: {error.strerror}.\n{hint}"
            return False
        for result, old in self._pending:
            result["outcome"], result["reason"] = (
                "known",
                old.reason if old else _make_reason(result),
            )
        counts = f"{len(added)} added, {len(stale)} removed"
        if rewritten_count := len(self._pending) - len(added):
            counts += f", {rewritten_count} rewritten"
        report["notes"].append(f"{self._name}: {counts}")
        return True

    def _find_entries(self, result: Result) -> list[Entry]:
        """The entries that apply to the result's check, those for its platform first."""
        entries = self._entries.get((result["adapter"], result["check"]), [])
        applicable = (entry for entry in entries if result["platform"].startswith(entry.platform))
        return sorted(applicable, key=lambda entry: not entry.platform)

    def _describe_unknown_checks(self, report: Report) -> Iterator[str]:
        """A note on each line whose check does not exist, and so can never go stale."""
        ran = {result["check"] for result in report["results"]}
        ran.update(*(adapter["user_checks"] for adapter in report["adapters"]))
        entries = sorted(e for same in self._entries.values() for e in same if e.check not in ran)
        if not entries:
            return
        from sessiontck.conformance.harness.check import list_all_checks

        requirement_of = {check.id: check.requirement for check in list_all_checks()}
        unknown = [entry for entry in entries if entry.check not in requirement_of]
        for entry in unknown[:_MAX_SUGGESTION_COUNT]:
            if entry.check in requirement_of.values():
                message = f"{entry.check} is a requirement. Name the check, as its failure does."
            else:
                message = format_unknown_name("check", entry.check, requirement_of)
            yield f"{self._name}:{entry.line}: {sanitize_line(message)}"
        if rest := [str(entry.line) for entry in unknown[_MAX_SUGGESTION_COUNT:]]:
            yield f"{self._name}: these lines name no check either: {', '.join(rest)}"

    def _read_file(self) -> bytes:
        try:
            return self._path.read_bytes()
        except OSError as error:
            if self.is_updating and isinstance(error, FileNotFoundError):
                return f"# Known failures, for sessiontck: {_SYNTAX}\n".encode()
            raise NoVerdict(
                f"the baseline {self._name} cannot be read: {error.strerror}.\n"
                "--update-baseline writes a new one."
            ) from error

    def _split_lines(self) -> list[str]:
        try:
            return io.StringIO(self._data.decode("utf-8-sig"), newline="").readlines()
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise NoVerdict(f"{self._name}:{line}: not UTF-8.\nSave it as UTF-8.") from error

    def _write_file(self, text: str, new_lines: list[str]) -> None:
        """Replace the file atomically, keeping its byte order mark, line endings and mode."""
        if not new_lines and text == "".join(self._lines) and self._path.exists():
            return
        ending = "\r\n" if b"\r\n" in self._data else "\n"
        if new_lines and text and not text.endswith(("\n", "\r")):
            text += ending
        text += "".join(line + ending for line in new_lines)
        path = self._path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path = path.with_name(f".{path.name}.new")
        try:
            bom = codecs.BOM_UTF8 if self._data.startswith(codecs.BOM_UTF8) else b""
            temporary_path.write_bytes(bom + text.encode())
            if path.exists():
                shutil.copymode(path, temporary_path)
            temporary_path.replace(path)
        finally:
            temporary_path.unlink(missing_ok=True)


def _select_signature(result: Result, old: Entry | None) -> Signature:
    """The fields to record: those that should recur on the next run."""
    signature = result["failure"].get("stable_signature", result["failure"]["signature"])
    if old and old.flaky and old.signature:  # Keep what the two failures have in common.
        return {
            name: value for name, value in signature.items() if old.signature.get(name) == value
        }
    return {"kind": signature["kind"]} if result.get("nondeterministic") else signature


def _make_reason(result: Result) -> str:
    return truncate_text(
        mask_volatile(f"{result['requirements'][0]}: {result['failure']['message']}"), 160
    )


def _replace_signature(line: str, signature: Signature) -> str:
    start, end = _match_line(line).span("body")
    body = f"{_FIELD.sub('', line[start:end])} {format_signature(signature)}".rstrip()
    return line[:start] + body + line[end:]


def _match_line(line: str) -> re.Match[str]:
    match = _LINE.fullmatch(line)
    if not match or not _FIELD.sub("", match["body"]):
        raise ValueError(f"{truncate_text(line, 60)!r} does not name an adapter and a check.")
    return match


def _parse_entry(number: int, line: str) -> Entry:
    name, body, reason = _match_line(line).groups("")
    check, *marks = _FIELD.sub("", body).split()
    signature = dict(_FIELD.findall(body))
    for field in signature.keys() - FIELDS:
        raise ValueError(format_unknown_name("field", truncate_text(field, 60), FIELDS))
    marks = [mark.removeprefix("[").removesuffix("]") for mark in marks]
    for mark in marks:
        if mark not in (*PLATFORMS, "flaky"):
            raise ValueError(
                format_unknown_name("mark", truncate_text(mark, 60), (*PLATFORMS, "flaky"))
            )
    platforms = [mark for mark in marks if mark != "flaky"]
    if len(platforms) > 1:
        raise ValueError("each platform needs a line of its own.")
    adapter = redact(json.loads(name) if name.startswith('"') else name)
    platform = "".join(platforms)
    return Entry(number, adapter, check, platform, "flaky" in marks, reason.strip(), signature)


def _quote_name(adapter: str) -> str:
    if adapter.isprintable():
        return (
            adapter
            if re.fullmatch(_BARE_NAME, adapter)
            else json.dumps(adapter, ensure_ascii=False)
        )
    return json.dumps(adapter)
