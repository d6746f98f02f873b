"""What each JSON key means. The generator reads this, and emits it for the drop-in loader."""

from __future__ import annotations

import enum
from typing import NamedTuple

MAX_FILE_SIZE = 32 << 20
MAX_FORMULA_LENGTH = 65536

# In a table's folder: the files and folders that it shares with others, a line each.
INCLUDE_LIST = "include.txt"

KINDS = ("event", "metric", "group", "counters", "latency")

# What an entry holds. Recordings store these names, so none may be renamed.
FIELDS = (
    "name", "pmu", "groups", "terms", "expr", "threshold", "file", "counters", "registers",
    "scale_unit", "per_pkg", "deprecated", "compat", "latency_mean", "latency_min", "latency_max",
    "constraint", "no_group", "default_group", "show_events", "aggregation", "divided_by",
    "ratio_name", "fallback_expr", "general", "fixed", "precise", "data_address", "errata",
    "sample_event", "fallback_note", "fallback_if", "note", "advice", "brief", "long",
    "common_name", "common_note", "next_steps",
)


class Role(enum.Enum):
    TEXT = enum.auto()     # stored as written
    PROSE = enum.auto()    # stored without its final period
    FORMULA = enum.auto()  # text of limited length
    FLAG = enum.auto()     # stored as "1", or left out
    REAL = enum.auto()
    CODE = enum.auto()     # the first term of the encoding; the earliest key listed wins
    HEX = enum.auto()      # a further term, left out when zero
    DECIMAL = enum.auto()  # the same, printed in decimal
    PART = enum.auto()     # alters the encoding by a rule of its own
    IDENTITY = enum.auto()
    IGNORED = enum.auto()


class Key(NamedTuple):
    name: str
    role: Role
    target: str = ""  # a field or a term
    kinds: tuple[str, ...] = ("event",)


BOTH, METRIC, COUNTERS = ("event", "metric"), ("metric",), ("counters",)
ENCODING_ROLES = (Role.CODE, Role.HEX, Role.DECIMAL, Role.PART)

KEYS = (
    *(Key(name, Role.IDENTITY) for name in ("EventName", "MetricName", "ArchStdEvent", "Unit")),
    Key("ConfigCode", Role.CODE, "config"),
    Key("EventidCode", Role.CODE, "eventid"),
    Key("LegacyConfigCode", Role.CODE, "legacy-hardware-config"),
    Key("LegacyCacheCode", Role.CODE, "legacy-cache-config"),
    Key("EventCode", Role.CODE, "event"),
    Key("AnyThread", Role.DECIMAL, "any"),
    Key("PortMask", Role.HEX, "ch_mask"),
    Key("CounterMask", Role.DECIMAL, "cmask"),
    Key("EdgeDetect", Role.DECIMAL, "edge"),
    Key("Equal", Role.DECIMAL, "eq"),
    Key("FCMask", Role.HEX, "fc_mask"),
    Key("Invert", Role.DECIMAL, "inv"),
    Key("UMask", Role.HEX, "umask"),
    Key("NodeType", Role.HEX, "type"),
    Key("RdWrMask", Role.HEX, "rdwrmask"),
    Key("EnAllCores", Role.HEX, "enallcores"),
    Key("EnAllSlices", Role.HEX, "enallslices"),
    Key("SliceId", Role.HEX, "sliceid"),
    Key("ThreadMask", Role.HEX, "threadmask"),
    *(Key(name, Role.PART) for name in ("ExtSel", "UMaskExt", "Filter", "FILTER_VALUE", "MSRIndex",
                                        "MSRValue", "CounterType")),
    Key("Counter", Role.TEXT, "counters"),
    Key("PerPkg", Role.FLAG, "per_pkg"),
    Key("Deprecated", Role.FLAG, "deprecated"),
    Key("PEBS", Role.FLAG, "precise"),
    Key("Data_LA", Role.FLAG, "data_address"),
    Key("Errata", Role.TEXT, "errata"),
    Key("RetirementLatencyMean", Role.REAL, "latency_mean"),
    Key("RetirementLatencyMin", Role.REAL, "latency_min"),
    Key("RetirementLatencyMax", Role.REAL, "latency_max"),
    Key("DividedBy", Role.FORMULA, "divided_by"),
    Key("BriefDescription", Role.PROSE, "brief", BOTH),
    Key("PublicDescription", Role.PROSE, "long", BOTH),
    Key("ScaleUnit", Role.TEXT, "scale_unit", BOTH),
    Key("Compat", Role.TEXT, "compat", BOTH),
    Key("MetricExpr", Role.FORMULA, "expr", BOTH),
    Key("MetricThreshold", Role.FORMULA, "threshold", METRIC),
    Key("MetricGroup", Role.TEXT, "groups", METRIC),
    Key("MetricConstraint", Role.TEXT, "constraint", METRIC),
    Key("MetricgroupNoGroup", Role.TEXT, "no_group", METRIC),
    Key("DefaultMetricgroupName", Role.TEXT, "default_group", METRIC),
    Key("DefaultShowEvents", Role.FLAG, "show_events", METRIC),
    Key("AggregationMode", Role.TEXT, "aggregation", METRIC),
    Key("FallbackExpr", Role.FORMULA, "fallback_expr", METRIC),
    Key("FallbackIf", Role.FORMULA, "fallback_if", METRIC),
    Key("FallbackNote", Role.PROSE, "fallback_note", METRIC),
    Key("SampleEvent", Role.TEXT, "sample_event", METRIC),
    Key("NextSteps", Role.TEXT, "next_steps", METRIC),
    Key("Advice", Role.PROSE, "advice", METRIC),
    Key("CommonName", Role.TEXT, "common_name", METRIC),
    Key("CommonNote", Role.PROSE, "common_note", METRIC),
    Key("Note", Role.PROSE, "note", METRIC),
    Key("CountersNumGeneric", Role.REAL, "general", COUNTERS),
    Key("CountersNumFixed", Role.REAL, "fixed", COUNTERS),
    *(Key(name, Role.IGNORED) for name in ("SampleAfterValue", "Experimental", "CounterHTOff")),
    # Misspellings in the kernel's own files, which a user cannot mend and need not hear of.
    *(Key(name, Role.IGNORED) for name in ("PublicDescrition", "BriefDescript6ion")),
)

CORE_PMU = "default_core"

# Unit, in lower case, to PMU. Any other unit is "uncore_" and its name.
UNITS = {
    "core": CORE_PMU, "cpu": CORE_PMU, CORE_PMU: CORE_PMU,
    "cbo": "uncore_cbox", "sbo": "uncore_sbox", "qpi ll": "uncore_qpi", "upi ll": "uncore_upi",
    "imph-u": "uncore_arb", "l3pmc": "amd_l3", "dfpmc": "amd_df", "umcpmc": "amd_umc",
    "cpu-m-cf": "cpum_cf", "cpu-m-sf": "cpum_sf", "pai-crypto": "pai_crypto", "pai-ext": "pai_ext",
    **{name: name for name in (
        "cpu_core", "cpu_atom", "cpu_lowpower", "software", "tool", "arm_cmn", "ali_drw",
        "imx8_ddr", "imx9_ddr", "hisi_sicl,cpa", "hisi_sccl,ddrc", "hisi_sccl,hha",
        "hisi_sccl,l3c")},
}

# The term that carries MSRValue, by the first MSRIndex.
REGISTERS = {0x1A6: "offcore_rsp", 0x1A7: "offcore_rsp", 0x3F6: "ldlat", 0x3F7: "frontend",
             **{index: "offcore_rsp" for index in range(0x3E0, 0x3E4)}}

# Events whose tables give a fixed counter's pseudo-code, though any counter can count them.
FIXED_ENCODINGS = {
    "inst_retired.any": "event=0xc0",
    "inst_retired.any_p": "event=0xc0",
    "cpu_clk_unhalted.thread": "event=0x3c",
    "cpu_clk_unhalted.core": "event=0x3c",
    "cpu_clk_unhalted.thread_any": "event=0x3c,any=1",
    "cpu_clk_unhalted.ref": "event=0,umask=3",
}

# From Skymont on, the tables give the top-down events of fixed counters 4 to 6 by pseudo-codes.
# A kernel that does not know those opens them as event 0. These codes count the same on any
# kernel, which gives them the fixed counters too. They replace terms whose Counter is "Fixed...".
PSEUDO_CODES = {
    "event=0,umask=5": "event=0x73",
    "event=0,umask=6": "event=0x9c,umask=1",
    "event=0,umask=7": "event=0xc2,umask=2",
}

# Intel's own files name uncore fixed and free-running counters by CounterType and Counter.
# Linux gives them PMUs and codes of their own: "pmu type counter" to (PMU, terms).
SPECIAL_COUNTERS = {
    "uncore_ncu fixed fixed": ("uncore_clock", "event=0xff"),
    "uncore_iio freerun 0": ("uncore_iio_free_running", "event=0xff,umask=0x10"),
    **{f"uncore_iio freerun {1 + 8 * way + port}":
       ("uncore_iio_free_running", f"event=0xff,umask={0x20 + 0x10 * way + port:#x}")
       for way in range(2) for port in range(8)},
    **{f"uncore_imc freerun {3 * box + way}":
       (f"uncore_imc_free_running_{box}", f"event=0xff,umask={0x20 + 0x10 * way:#x}")
       for box in range(2) for way in range(2)},
}
