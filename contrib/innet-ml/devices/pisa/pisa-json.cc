// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-json.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace ns3::innet::pisa
{
namespace
{

const char*
ToString(Match::Form form)
{
    constexpr const char* NAMES[] = {"exact", "prefix", "masked", "between", "any", "?"};
    return NAMES[form];
}

/**
 * Writes an object to a document, or reads it back. Each struct lists its members once, in a
 * Members() function that serves both directions.
 */
class Archive
{
  public:
    /// @param input the map to read, or null to write
    explicit Archive(const Document* input)
        : m_input(input)
    {
    }

    /// Stores or loads one member; @p fallback is the value that is left out.
    template <typename T>
    Archive& operator()(const char* key, T& member, const Document& fallback = {});

    /// Refuses any key of the input that no member has asked for.
    void RefuseOtherKeys() const
    {
        m_input->AllowOnly(m_keys);
    }

    /// @return what was written
    Document TakeOutput()
    {
        return std::move(m_output);
    }

  private:
    const Document* m_input;             ///< what is read
    Document m_output = Document::Map(); ///< what is written
    std::vector<std::string> m_keys;     ///< asked for in the input
};

void
Members(Archive& a, SourceLocation& x)
{
    a("file", x.file, "")("line", x.line, 0);
}

void
Members(Archive& a, Annotation& x)
{
    a("name", x.name)("args", x.args);
}

void
Members(Archive& a, Type& x)
{
    a("width", x.width)("signed", x.isSigned, false)("lanes", x.lanes, 1);
}

void
Members(Archive& a, Parameter& x)
{
    a("name", x.name)("type", x.type);
}

void
Members(Archive& a, Case& x)
{
    a("actions", x.actions)("body", x.body);
}

void
Members(Archive& a, HeaderUnion& x)
{
    a("name", x.name)("members", x.members);
}

void
Members(Archive& a, Key& x)
{
    a("name", x.name)("value", x.value)("kind", x.kind);
}

void
Members(Archive& a, Counter& x)
{
    a("name", x.name)("size", x.size)("table", x.table, NONE);
    a("counts_packets", x.countsPackets, true)("counts_bytes", x.countsBytes, true);
    a("width", x.width, 64);
}

void
Members(Archive& a, Replica& x)
{
    a("port", x.port)("rid", x.rid, 0);
}

void
Members(Archive& a, MulticastNode& x)
{
    a("rid", x.rid, 0)("ports", x.ports)("lags", x.lags);
}

void
Members(Archive& a, MulticastBranch& x)
{
    a("nodes", x.nodes)("exclusion_id", x.exclusionId);
}

void
Members(Archive& a, PortExclusion& x)
{
    a("id", x.id)("ports", x.ports);
}

void
Members(Archive& a, MulticastGroup& x)
{
    a("id", x.id)("replicas", x.replicas)("branches", x.branches);
}

void
Members(Archive& a, ValueSetMember& x)
{
    a("set", x.set)("value", x.value)("mask", x.mask);
}

void
Members(Archive& a, Expr& x)
{
    a("op", x.op)("type", x.type)("id", x.id, 0)("index", x.index, 0);
    a("value", x.value, 0)("args", x.args);
}

void
Members(Archive& a, Statement& x)
{
    a("kind", x.kind)("id", x.id, 0)("index", x.index, 0)("targets", x.targets)("args", x.args);
    a("body", x.body)("otherwise", x.otherwise)("cases", x.cases)("source", x.source);
}

void
Members(Archive& a, Field& x)
{
    a("name", x.name)("type", x.type)("header", x.header)("is_varbit", x.isVarbit, false);
    a("annotations", x.annotations);
}

void
Members(Archive& a, Header& x)
{
    a("name", x.name)("type_name", x.typeName)("fields", x.fields);
    a("is_metadata", x.isMetadata, false);
}

void
Members(Archive& a, HeaderStack& x)
{
    a("name", x.name)("elements", x.elements)("of_unions", x.ofUnions, false);
}

void
Members(Archive& a, Transition& x)
{
    a("values", x.values)("masks", x.masks)("next", x.next, ACCEPT)("value_set", x.valueSet, NONE);
}

void
Members(Archive& a, ParserState& x)
{
    a("name", x.name)("body", x.body)("keys", x.keys)("transitions", x.transitions);
    a("source", x.source);
}

void
Members(Archive& a, Action& x)
{
    a("name", x.name)("parameters", x.parameters)("body", x.body)("source", x.source);
    a("annotations", x.annotations);
}

void
Members(Archive& a, Match& x)
{
    a("form", x.form, "exact")("value", x.value)("second", x.second, 0);
    a("prefix_length", x.prefixLength, 0);
}

void
Members(Archive& a, TableEntry& x)
{
    a("table", x.table)("keys", x.keys)("action", x.action, "")("args", x.args);
    a("priority", x.priority, 0)("member", x.member)("group", x.group)("ttl", x.ttl, 0);
}

void
Members(Archive& a, Table& x)
{
    a("name", x.name)("keys", x.keys)("actions", x.actions)("size", x.size);
    a("default_action", x.defaultAction, NONE)("default_args", x.defaultArgs);
    a("const_entries", x.constEntries)("profile", x.profile, NONE)("source", x.source);
    a("default_is_const", x.defaultIsConst, false);
    a("entries_are_initial", x.entriesAreInitial, false)("idle_timeout", x.idleTimeout, false);
    a("default_only", x.defaultOnly)("table_only", x.tableOnly)("annotations", x.annotations);
}

void
Members(Archive& a, ActionProfile& x)
{
    a("name", x.name)("size", x.size)("inputs", x.inputs)("algorithm", x.algorithm);
    a("hash", x.hash, NONE)("selector_name", x.selectorName, "")("annotations", x.annotations);
}

void
Members(Archive& a, HashUnit& x)
{
    a("name", x.name)("kind", x.kind)("width", x.width)("polynomial", x.polynomial, 0);
    a("init", x.init, 0)("final_xor", x.finalXor, 0)("reversed", x.reversed, false);
    a("msb", x.msb, false)("extended", x.extended, false);
}

void
Members(Archive& a, MathUnit& x)
{
    a("name", x.name)("invert", x.invert, false)("shift", x.shift, 0)("scale", x.scale, 0);
    a("table", x.table);
}

void
Members(Archive& a, RegisterParam& x)
{
    a("name", x.name)("type", x.type)("initial", x.initial, 0);
}

void
Members(Archive& a, Register& x)
{
    a("name", x.name)("type", x.type)("size", x.size)("paired", x.paired, false);
    a("source", x.source)("initial", x.initial, 0)("initial_high", x.initialHigh, 0);
    a("table", x.table, NONE)("halves", x.halves)("annotations", x.annotations);
}

void
Members(Archive& a, RegisterAction& x)
{
    a("name", x.name)("reg", x.reg)("body", x.body)("outputs", x.outputs)("source", x.source);
}

void
Members(Archive& a, Meter& x)
{
    a("name", x.name)("size", x.size)("counts_bytes", x.countsBytes);
    a("table", x.table, NONE)("result", x.result, NONE)("colours", x.colours);
}

void
Members(Archive& a, Extern& x)
{
    a("name", x.name)("inputs", x.inputs)("outputs", x.outputs)("is_digest", x.isDigest, false);
}

void
Members(Archive& a, Checksum& x)
{
    a("condition", x.condition)("field", x.field)("inputs", x.inputs)("algorithm", x.algorithm);
    a("with_payload", x.withPayload, false);
}

void
Members(Archive& a, Program& x)
{
    int format = JSON_FORMAT;
    a("format", format)("name", x.name)("fields", x.fields)("headers", x.headers);
    a("unions", x.unions)("stacks", x.stacks)("errors", x.errors)("value_sets", x.valueSets);
    a("parser", x.parser)("verified_checksums", x.verifiedChecksums)("actions", x.actions);
    a("tables", x.tables)("profiles", x.profiles)("registers", x.registers);
    a("register_actions", x.registerActions)("counters", x.counters)("meters", x.meters);
    a("externs", x.externs)("ingress", x.ingress)("egress", x.egress);
    a("updated_checksums", x.updatedChecksums)("deparser", x.deparser);
    a("architecture", x.architecture, "v1model")("egress_start", x.egressStart, NONE);
    a("ingress_deparser", x.ingressDeparser)("ingress_emits", x.ingressEmits);
    a("egress_deparser", x.egressDeparser)("port_metadata", x.portMetadata, NONE);
    a("hashes", x.hashes)("math_units", x.mathUnits)("register_params", x.registerParams);
    a("pipeline", x.pipeline, "")("text", x.text, "")("annotations", x.annotations);
}

void
Members(Archive& a, ProfileMember& x)
{
    a("profile", x.profile)("id", x.id)("action", x.action)("args", x.args);
}

void
Members(Archive& a, ProfileGroup& x)
{
    a("profile", x.profile)("id", x.id)("members", x.members);
}

void
Members(Archive& a, MirrorSession& x)
{
    a("id", x.id)("port", x.port)("multicast_group", x.multicastGroup, 0);
    a("max_bytes", x.maxBytes, 0)("from_ingress", x.fromIngress, true);
    a("from_egress", x.fromEgress, true)("queue", x.queue, 0)("second_group", x.secondGroup, 0);
    a("rid", x.rid, 0)("level1_exclusion", x.level1Exclusion, 0);
    a("level2_exclusion", x.level2Exclusion, 0)("level1_hash", x.level1Hash, 0);
    a("level2_hash", x.level2Hash, 0);
}

void
Members(Archive& a, RegisterValue& x)
{
    a("reg", x.reg)("index", x.index)("value", x.value)("lane", x.lane, 0)("high", x.high, false);
    a("pipe", x.pipe);
}

void
Members(Archive& a, ParamValue& x)
{
    a("param", x.param)("value", x.value);
}

void
Members(Archive& a, QueuePriority& x)
{
    a("port", x.port)("queue", x.queue)("priority", x.priority);
}

void
Members(Archive& a, PortMapping& x)
{
    a("link", x.link)("device", x.device);
}

void
Members(Archive& a, MeterRates& x)
{
    a("meter", x.meter)("index", x.index)("committed_rate", x.committedRate);
    a("committed_burst", x.committedBurst)("peak_rate", x.peakRate)("peak_burst", x.peakBurst);
}

void
Members(Archive& a, QueueLimit& x)
{
    a("port", x.port)("priority", x.priority)("rate", x.rate)("depth", x.depth);
}

void
Members(Archive& a, Entries& x)
{
    int format = JSON_FORMAT;
    a("format", format)("tables", x.tables)("defaults", x.defaults)("members", x.members);
    a("groups", x.groups)("multicast_groups", x.multicastGroups);
    a("mirror_sessions", x.mirrorSessions)("registers", x.registers)("meters", x.meters);
    a("value_sets", x.valueSets)("loopback_ports", x.loopbackPorts)("queues", x.queues);
    a("port_map", x.portMap)("queue_priorities", x.queuePriorities)("exclusions", x.exclusions);
    a("register_params", x.registerParams)("cpu_port", x.cpuPort);
}

template <typename T>
constexpr bool IS_VECTOR = false;
template <typename T>
constexpr bool IS_VECTOR<std::vector<T>> = true;
template <typename T>
constexpr bool IS_OPTIONAL = false;
template <typename T>
constexpr bool IS_OPTIONAL<std::optional<T>> = true;

template <typename T>
Document
Store(const T& x)
{
    if constexpr (std::is_enum_v<T>)
    {
        return ToString(x);
    }
    else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>)
    {
        return x;
    }
    else if constexpr (std::is_same_v<T, Value>)
    {
        // Readers of JSON in other languages lose integers beyond 53 bits.
        return x.BitLength() <= 53 ? Document(x.Word()) : Document(x.ToHex());
    }
    else if constexpr (IS_OPTIONAL<T>)
    {
        return x ? Store(*x) : Document();
    }
    else if constexpr (IS_VECTOR<T>)
    {
        Document list;
        for (const auto& item : x)
        {
            list.Append(Store(item));
        }
        return list;
    }
    else
    {
        Archive archive(nullptr);
        Members(archive, const_cast<T&>(x)); // a writing archive changes nothing
        return archive.TakeOutput();
    }
}

template <typename Enum>
Enum
LoadEnum(const Document& document)
{
    for (int i = 0; std::strcmp(ToString(static_cast<Enum>(i)), "?") != 0; ++i)
    {
        if (document.AsText() == ToString(static_cast<Enum>(i)))
        {
            return static_cast<Enum>(i);
        }
    }
    document.Fail("unknown word " + Quote(document.AsText()));
}

Value
LoadValue(const Document& document)
{
    const auto value = document.IsText() ? Value::Parse(document.AsText()) : document.AsUnsigned();
    if (!value)
    {
        document.Fail("expected a number");
    }
    return *value;
}

/// Without its form, a prefix, mask or range would be read as an exact match.
void
RefuseUnusedMembers(const Document& document, const Match& match)
{
    if (match.prefixLength != 0 && match.form != Match::PREFIX)
    {
        document.At("prefix_length").Fail("only the form 'prefix' has one");
    }
    if (match.second != Value(0) && match.form != Match::MASKED && match.form != Match::BETWEEN)
    {
        document.At("second").Fail("only the forms 'masked' and 'between' have one");
    }
}

template <typename T>
void
Load(const Document& document, T& x)
{
    if constexpr (std::is_enum_v<T>)
    {
        x = LoadEnum<T>(document);
    }
    else if constexpr (std::is_same_v<T, bool>)
    {
        x = document.AsBool();
    }
    else if constexpr (std::is_floating_point_v<T>)
    {
        x = document.AsReal(0);
    }
    else if constexpr (std::is_unsigned_v<T>)
    {
        x = static_cast<T>(document.AsUnsigned(std::numeric_limits<T>::max()));
    }
    else if constexpr (std::is_signed_v<T>)
    {
        x = static_cast<T>(
            document.AsInteger(std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
    }
    else if constexpr (std::is_same_v<T, std::string>)
    {
        x = document.AsText();
    }
    else if constexpr (std::is_same_v<T, Value>)
    {
        x = LoadValue(document);
    }
    else if constexpr (IS_OPTIONAL<T>)
    {
        Load(document, x.emplace());
    }
    else if constexpr (IS_VECTOR<T>)
    {
        for (const Document& item : document.GetItems())
        {
            Load(item, x.emplace_back());
        }
    }
    else
    {
        Archive archive(&document);
        Members(archive, x);
        archive.RefuseOtherKeys();
        if constexpr (std::is_same_v<T, Match>)
        {
            RefuseUnusedMembers(document, x);
        }
    }
}

template <typename T>
Archive&
Archive::operator()(const char* key, T& member, const Document& fallback)
{
    if (!m_input)
    {
        Document stored = Store(member);
        if (!(stored == fallback) && !(stored.IsMap() && stored.GetMembers().empty()))
        {
            m_output.Set(key, std::move(stored));
        }
        return *this;
    }
    m_keys.emplace_back(key);
    if (const Document* found = m_input->Find(key))
    {
        Load(*found, member);
    }
    return *this;
}

} // namespace

Document
ToDocument(const Program& program)
{
    return Store(program);
}

Document
ToDocument(const Entries& entries)
{
    return Store(entries);
}

Program
ReadProgram(const Document& document)
{
    document.RequireFormat(JSON_FORMAT);
    Program program;
    Load(document, program);
    WithContext(document.Where(), [&] { Validate(program); });
    return program;
}

Entries
ReadEntries(const Document& document)
{
    document.RequireFormat(JSON_FORMAT);
    Entries entries;
    Load(document, entries);
    return entries;
}

Document
DescribeSwitches(const std::vector<SwitchDesign>& switches)
{
    Document programs = Document::List();
    Document items = Document::List();
    std::map<const Program*, size_t> positions;
    for (const SwitchDesign& design : switches)
    {
        const auto [known, isNew] = positions.emplace(design.program.get(), 0);
        if (isNew)
        {
            Document program = ToDocument(*design.program);
            const auto& stored = programs.GetItems();
            known->second = std::find(stored.begin(), stored.end(), program) - stored.begin();
            if (known->second == stored.size())
            {
                programs.Append(std::move(program));
            }
        }
        Document& item = items.Append(Document::Map({{"name", design.name},
                                                     {"program", known->second},
                                                     {"pipes", design.pipes},
                                                     {"target", design.target}}));
        item.Set("entries", ToDocument(design.entries));
    }
    Document section = Document::Map({{"format", JSON_FORMAT}});
    section.Set("programs", std::move(programs));
    section.Set("switches", std::move(items));
    return section;
}

std::vector<SwitchDesign>
ReadSwitches(const Document& section)
{
    section.RequireFormat(JSON_FORMAT);
    std::vector<std::shared_ptr<const Program>> programs;
    for (const Document& program : section.GetItems("programs"))
    {
        programs.push_back(std::make_shared<const Program>(ReadProgram(program)));
    }
    std::vector<SwitchDesign> switches;
    for (const Document& item : section.GetItems("switches"))
    {
        const uint64_t program = item.At("program").AsUnsigned();
        if (program >= programs.size())
        {
            item.At("program").Fail("there is no such program");
        }
        switches.push_back({item.At("name").AsText(),
                            programs[program],
                            ReadEntries(item.At("entries")),
                            static_cast<uint32_t>(item.At("pipes").AsInteger(1, 4)),
                            item.At("target").AsText()});
    }
    return switches;
}

} // namespace ns3::innet::pisa
