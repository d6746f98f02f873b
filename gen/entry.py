"""One JSON object to table entries. src/catalog/convert.c does the same at run time."""

from __future__ import annotations

import re

import schema
from schema import Key, Role

Raw = dict[str, str]    # key to value
Entry = dict[str, str]  # field to value

KEYS = {key.name.lower(): key for key in schema.KEYS}
BY_NAME = {key.name: key for key in schema.KEYS}
CODES = [key for key in schema.KEYS if key.role is Role.CODE]
TERMS = [key for key in schema.KEYS if key.role in (Role.HEX, Role.DECIMAL)]
STORED = (Role.TEXT, Role.PROSE, Role.FORMULA, Role.FLAG, Role.REAL)
NUMBER = re.compile(r"(0[xX][0-9a-fA-F]+|[0-9]+)\s*(,.*)?", re.DOTALL)
REAL = re.compile(r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
SPACE = " \t\r\n"
ALL_BITS = (1 << 64) - 1  # a shift drops what C's would


class Fault(Exception):
    """What is wrong with one entry."""


def text_of(key: str, value: object) -> str:
    if isinstance(value, str):
        if "\0" in value:
            raise Fault(f"{key} holds a NUL character")
        return value.strip(SPACE)
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, float):
        return f"{value:.15g}"
    if value is None:
        return ""
    raise Fault(f"{key} must be a string or a number")


def read_keys(source: dict[str, object]) -> Raw:
    """The known keys that have a value."""
    raw: Raw = {}
    for name, value in source.items():
        key = BY_NAME.get(name) or KEYS.get(name.lower())
        if not key or key.role is Role.IGNORED:
            continue
        text = text_of(key.name, value)
        if key.name in raw:
            raise Fault(f"{key.name} is given twice")
        if text and text != "null":
            raw[key.name] = text
    return raw


def inherit(raw: Raw, standard: Raw) -> Raw:
    """Fill `raw` from the architecture's standard entry, whose encoding wins if it has one."""
    if any(key.name in standard for key in CODES):
        raw = {name: value for name, value in raw.items()
               if BY_NAME[name].role not in schema.ENCODING_ROLES}
    return {name: value for name, value in standard.items() if name != "Unit"} | raw


def number(raw: Raw, name: str) -> int:
    """A key's number, or the first of its list."""
    if name not in raw:
        return 0
    match = NUMBER.fullmatch(raw[name])
    if match:
        digits = match[1].lower()
        value = int(digits, 16 if digits.startswith("0x") else 10)
        if value <= ALL_BITS:
            return value
    raise Fault(f"{name} is '{raw[name]}', which is not a number (write 60 or 0x3c)")


def term(name: str, value: int, role: Role = Role.HEX) -> str:
    return f"{name}={value}" if value < 10 or role is Role.DECIMAL else f"{name}={value:#x}"


def pmu_of(unit: str) -> str:
    unit = unit.lower()
    return schema.UNITS.get(unit) or (unit if unit.startswith("uncore_") else f"uncore_{unit}")


def filter_terms(raw: Raw) -> list[str]:
    """The kernel's Filter holds terms. Intel's names a register, whose value is FILTER_VALUE."""
    text = raw.get("Filter", "")
    if "=" in text:
        return [text]
    value = number(raw, "FILTER_VALUE")
    if value and text.lower() == "filter0":
        return [term("config1", value)]
    if value and text.lower() == "filter1":
        return [term("config1", value << 32 & ALL_BITS)]
    return []


def encoding(raw: Raw, pmu: str) -> str:
    code = next((key for key in CODES if key.name in raw), CODES[-1])
    terms = [term(code.target, (number(raw, code.name) | number(raw, "ExtSel") << 8) & ALL_BITS)]
    for key in TERMS:
        value = number(raw, key.name)
        # On IIO the extension only repeats PortMask and FCMask.
        if key.name == "UMask" and value <= 0xFF and pmu != "uncore_iio":
            value |= number(raw, "UMaskExt") << 8 & ALL_BITS
        if value:
            terms.append(term(key.target, value, key.role))
    terms += filter_terms(raw)
    index = number(raw, "MSRIndex")
    if index and index not in schema.REGISTERS:
        raise Fault(f"MSRIndex {index:#x} is not a register that Linux can set")
    if index:
        terms.append(term(schema.REGISTERS[index], number(raw, "MSRValue")))
    return ",".join(terms)


def stored(key: Key, text: str) -> str:
    if key.role is Role.PROSE:
        return text.removesuffix(".")
    if key.role is Role.FLAG:
        return "" if text.lower() in ("0", "false", "no") else "1"
    if key.role is Role.REAL and not REAL.fullmatch(text):
        raise Fault(f"{key.name} is '{text}', which is not a number")
    if key.role is Role.FORMULA and len(text.encode()) > schema.MAX_FORMULA_LENGTH:
        raise Fault(f"{key.name} is longer than {schema.MAX_FORMULA_LENGTH} bytes")
    return text


def fields(raw: Raw, kind: str, name: str, pmu: str) -> Entry:
    entry = {"name": name, "pmu": "" if pmu == schema.CORE_PMU else pmu}
    for key_name, text in raw.items():
        key = BY_NAME[key_name]
        if key.role in STORED and kind in key.kinds:
            entry[key.target] = stored(key, text)
    if entry.get("long") == entry.get("brief"):
        entry["long"] = ""
    return entry


def event(raw: Raw, pmu: str) -> Entry | None:
    name = raw["EventName"].encode().lower().decode()
    terms = schema.FIXED_ENCODINGS.get(name) or encoding(raw, pmu)
    if raw.get("Counter", "").lower().startswith("fixed counter"):
        terms = schema.PSEUDO_CODES.get(terms, terms)
    counter_type = raw.get("CounterType", "").lower()
    special = schema.SPECIAL_COUNTERS.get(f"{pmu} {counter_type} {raw.get('Counter', '').lower()}")
    if special:
        pmu, terms = special
    elif counter_type == "fixed" and pmu.startswith("uncore_"):
        terms = "event=0xff"
    elif counter_type == "freerun":
        return None  # Linux has no name for this counter
    return fields(raw, "event", name, pmu) | {
        "terms": terms, "ratio_name": raw.get("MetricName", ""),
        "registers": raw["MSRIndex"] if number(raw, "MSRIndex") else ""}


def convert(raw: Raw, default_pmu: str = schema.CORE_PMU) -> list[tuple[str, Entry]]:
    """The entries that an object defines, each with its kind."""
    pmu = pmu_of(raw["Unit"]) if "Unit" in raw else default_pmu
    entries: list[tuple[str, Entry | None]] = []
    if "EventName" in raw:
        entries.append(("event", event(raw, pmu)))
    if "MetricName" in raw and "MetricExpr" in raw:
        entries.append(("metric", fields(raw, "metric", raw["MetricName"], pmu)))
    if not entries and "CountersNumGeneric" in raw:
        entries.append(("counters", fields(raw, "counters", pmu, pmu)))
    if not entries:
        raise Fault("a metric needs a MetricExpr" if "MetricName" in raw
                    else "an entry needs an EventName or a MetricName")
    return [(kind, {field: value for field, value in entry.items() if value})
            for kind, entry in entries if entry]
