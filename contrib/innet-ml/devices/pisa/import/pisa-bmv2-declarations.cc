// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-bmv2-importer.h"
#include "pisa-exact-arithmetic.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-expressions.h"

namespace ns3::innet::pisa
{
namespace
{

constexpr size_t MAX_FIELDS = 1U << 18;
constexpr uint32_t MAX_STACK = 512;
constexpr uint32_t MAX_ERRORS = 65535;

std::string
FieldKey(const std::string& header, const std::string& field)
{
    return header + "\n" + field;
}

uint32_t
SizeOf(const Document& object)
{
    return object.Get("size", 1).AsUnsigned(UINT32_MAX);
}

} // namespace

Bmv2Importer::Bmv2Importer(const Document& json, const std::string& name)
    : m_json(json),
      m_program(NewProgram(name))
{
}

Program
Bmv2Importer::Run()
{
    CheckArchitecture();
    ReadHeaders();
    ReadStacks();
    ReadErrors();
    ReadArrays();
    ReadParser();
    ReadActions();
    m_program.ingress = ReadControl(FindIn("pipelines", "name", "ingress"));
    m_program.egress = ReadControl(FindIn("pipelines", "name", "egress"));
    BindDirectArrays();
    ReadChecksums();
    for (const Document& name : m_json.At("deparsers").At(0).GetItems("order"))
    {
        m_program.deparser.push_back(Lookup(m_headers, name, "header"));
    }
    WithContext(m_json.Where(), [&] { Validate(m_program); });
    return std::move(m_program);
}

void
Bmv2Importer::CheckArchitecture() const
{
    if (!m_json.Has("header_types") || !m_json.Has("pipelines"))
    {
        m_json.Fail(
            "this is not a program in p4c's BMv2 JSON: it has no header_types and pipelines");
    }
    if (const Document* meta = m_json.Find("__meta__"); meta && meta->Has("version"))
    {
        meta->At("version").At(0).AsInteger(2, 2);
    }
    for (const Document& header : m_json.GetItems("headers"))
    {
        const std::string& name = header.At("name").AsText();
        if (StartsWith(name, "psa_ingress_") || StartsWith(name, "pna_main_"))
        {
            Refuse(header,
                   StartsWith(name, "psa") ? "the architecture PSA" : "the architecture PNA");
        }
    }
    if (m_json.GetItems("parsers").size() != 1 || m_json.GetItems("pipelines").size() != 2 ||
        m_json.GetItems("deparsers").size() != 1)
    {
        Refuse(m_json, "an architecture other than v1model");
    }
    for (const Document& instance : m_json.GetItems("extern_instances"))
    {
        Refuse(instance, "the extern " + Quote(instance.At("type").AsText()));
    }
    for (const Document& primitive : m_json.At("deparsers").At(0).GetItems("primitives"))
    {
        Refuse(primitive, Quote(primitive.At("op").AsText()) + " in the deparser");
    }
}

void
Bmv2Importer::ReadHeaders()
{
    // The standard fields come first, by their own names or by those that P4-14 gives them.
    for (Id id = 0; id < STANDARD_FIELD_COUNT; ++id)
    {
        m_fields[FieldKey("standard_metadata", m_program.fields[id].name)] = id;
    }
    const auto bind =
        [&](const std::string& name, const std::string& header, const std::string& field) {
            if (!StartsWith(name, "intrinsic_metadata.") && !StartsWith(name, "queueing_metadata."))
            {
                return;
            }
            const Id id = FindField(m_program, "standard_metadata" + name.substr(name.find('.')));
            // simple_switch looks for the port, the length and the type in standard_metadata alone.
            if (id != NONE && id > PACKET_LENGTH)
            {
                m_fields[FieldKey(header, field)] = id;
            }
            else if (name == "queueing_metadata.qid")
            {
                m_fields[FieldKey(header, field)] = PRIORITY;
            }
        };
    for (const Document& alias : m_json.GetItems("field_aliases"))
    {
        bind(alias.At(0).AsText(), alias.At(1).At(0).AsText(), alias.At(1).At(1).AsText());
    }
    for (const Document& header : m_json.GetItems("headers"))
    {
        const std::string& name = header.At("name").AsText();
        for (const Document& field :
             FindIn("header_types", "name", header.At("header_type")).GetItems("fields"))
        {
            bind(name + "." + field.At(0).AsText(), name, field.At(0).AsText());
        }
    }
    FindIn("headers", "name", "standard_metadata");
    for (const Document& header : m_json.GetItems("headers"))
    {
        ReadHeader(header, FindIn("header_types", "name", header.At("header_type")));
    }
}

void
Bmv2Importer::ReadHeader(const Document& json, const Document& type)
{
    const std::string& name = json.At("name").AsText();
    Header header{name == "standard_metadata" ? "older_standard_metadata" : name,
                  type.At("name").AsText(),
                  {},
                  json.At("metadata").AsBool()};
    const Id id = m_program.headers.size();
    uint64_t fixedBits = 0;
    Id varbit = NONE;
    for (const Document& field : type.GetItems("fields"))
    {
        const std::string& fieldName = field.At(0).AsText();
        if ((header.isMetadata && StartsWith(fieldName, "_padding")) ||
            !m_fields.emplace(FieldKey(name, fieldName), m_program.fields.size()).second)
        {
            continue;
        }
        const bool isVarbit = field.At(1).IsText();
        const uint32_t width = isVarbit ? 0 : field.At(1).AsUnsigned(MAX_WIDTH);
        if (width == 0 && !isVarbit)
        {
            m_fields[FieldKey(name, fieldName)] = NONE;
            continue;
        }
        const bool isSigned =
            field.GetItems().size() > 2 &&
            (field.At(2).IsBool() ? field.At(2).AsBool() : field.At(2).AsInteger() != 0);
        fixedBits += width;
        varbit = isVarbit ? m_program.fields.size() : varbit;
        header.fields.push_back(m_program.fields.size());
        m_program.fields.push_back({fieldName, {width, isSigned}, id, isVarbit});
    }
    if (varbit != NONE)
    {
        if (type.Has("length_exp"))
        {
            Refuse(type, "a P4-14 header with a length expression");
        }
        const auto least = static_cast<int64_t>(fixedBits / 8);
        m_program.fields[varbit].type.width =
            8 * type.At("max_length").AsInteger(least + 1, least + MAX_WIDTH / 8) - fixedBits;
    }
    if (m_program.fields.size() > MAX_FIELDS)
    {
        json.Fail(Concat("the program has more than ", MAX_FIELDS, " fields"));
    }
    if (!header.isMetadata || !header.fields.empty())
    {
        m_headers[name] = id;
        m_program.headers.push_back(std::move(header));
    }
}

void
Bmv2Importer::ReadStacks()
{
    const auto idsOf = [&](const Document& ids, const char* list, const Names& names) {
        if (ids.GetItems().empty() || ids.GetItems().size() > MAX_STACK)
        {
            ids.Fail(Concat("a stack or union must have 1 to ", MAX_STACK, " headers"));
        }
        std::vector<Id> found;
        for (const Document& id : ids.GetItems())
        {
            found.push_back(Lookup(names, FindIn(list, "id", id).At("name"), "header"));
        }
        return found;
    };
    for (const Document& json : m_json.GetItems("header_unions"))
    {
        m_unions[json.At("name").AsText()] = m_program.unions.size();
        m_program.unions.push_back(
            {json.At("name").AsText(), idsOf(json.At("header_ids"), "headers", m_headers)});
    }
    for (const bool ofUnions : {false, true})
    {
        for (const Document& json :
             m_json.GetItems(ofUnions ? "header_union_stacks" : "header_stacks"))
        {
            m_stacks[json.At("name").AsText()] = m_program.stacks.size();
            m_program.stacks.push_back(
                {json.At("name").AsText(),
                 ofUnions ? idsOf(json.At("header_union_ids"), "header_unions", m_unions)
                          : idsOf(json.At("header_ids"), "headers", m_headers),
                 ofUnions});
        }
    }
}

void
Bmv2Importer::ReadErrors()
{
    const std::vector<std::string> standard = std::move(m_program.errors);
    std::vector<std::string>& errors = m_program.errors;
    errors.clear();
    for (const Document& error : m_json.GetItems("errors"))
    {
        const size_t code = error.At(1).AsUnsigned(MAX_ERRORS);
        errors.resize(std::max(errors.size(), code + 1), "Unused");
        errors[code] = error.At(0).AsText();
    }
    if (errors.empty())
    {
        errors = standard;
    }
}

void
Bmv2Importer::ReadArrays()
{
    for (const Document& json : m_json.GetItems("register_arrays"))
    {
        const std::string& name = json.At("name").AsText();
        const uint32_t width = json.At("bitwidth").AsInteger(1, MAX_WIDTH);
        m_registers[name] = m_program.registers.size();
        m_program.registers.push_back({name, width, SizeOf(json), false, SourceOf(json)});
    }
    RestoreRegisterSigns();
    for (const Document& json : m_json.GetItems("counter_arrays"))
    {
        m_counters[json.At("name").AsText()] = m_program.counters.size();
        m_program.counters.push_back({json.At("name").AsText(), SizeOf(json)});
    }
    for (const Document& json : m_json.GetItems("meter_arrays"))
    {
        json.At("rate_count").AsInteger(2, 2);
        m_meters[json.At("name").AsText()] = m_program.meters.size();
        m_program.meters.push_back(
            {json.At("name").AsText(), SizeOf(json), json.At("type").AsText() == "bytes"});
    }
    for (const Document& json : m_json.GetItems("parse_vsets"))
    {
        const uint32_t width = json.At("compressed_bitwidth").AsInteger(1, MAX_WIDTH);
        m_valueSets[json.At("name").AsText()] = m_program.valueSets.size();
        m_program.valueSets.push_back({json.At("name").AsText(), width});
    }
}

/// The JSON gives a register no sign, but the field that it is read into has its type.
void
Bmv2Importer::RestoreRegisterSigns()
{
    for (const Document& action : m_json.GetItems("actions"))
    {
        for (const Document& primitive : action.GetItems("primitives"))
        {
            const Document& args = primitive.At("parameters");
            if (primitive.At("op").AsText() != "register_read" ||
                args.At(0).At("type").AsText() != "field")
            {
                continue;
            }
            const Id field = FieldOf(args.At(0).At("value"));
            const Id reg = Lookup(m_registers, args.At(1).At("value"), "array");
            Type& type = m_program.registers[reg].type;
            if (field != NONE && SameType(m_program.fields[field].type, Signed(type.width)))
            {
                type.isSigned = true;
            }
        }
    }
}

void
Bmv2Importer::BindDirectArrays()
{
    // One whose table the compiler removed stays an array that nothing touches.
    const auto bind = [&](const Document& json, auto& array) {
        const auto table = m_tables.find(json.Get("binding", "").AsText());
        const bool direct = json.Get("is_direct", false).AsBool() && table != m_tables.end();
        if (direct)
        {
            array.table = table->second;
            array.size = m_program.tables[array.table].size;
        }
        return direct;
    };
    for (Id id = 0; id < m_program.counters.size(); ++id)
    {
        bind(m_json.At("counter_arrays").At(id), m_program.counters[id]);
    }
    for (Id id = 0; id < m_program.meters.size(); ++id)
    {
        if (const Document& json = m_json.At("meter_arrays").At(id);
            bind(json, m_program.meters[id]))
        {
            m_program.meters[id].result = FieldOf(json.At("result_target"));
        }
    }
}

void
Bmv2Importer::ReadChecksums()
{
    for (const Document& json : m_json.GetItems("checksums"))
    {
        m_source = SourceOf(json);
        if (const Document type = json.Get("type", "generic"); type.AsText() != "generic")
        {
            Refuse(json, "the checksum type " + Quote(type.AsText()));
        }
        const Document& calculation = FindIn("calculations", "name", json.At("calculation"));
        Checksum checksum;
        checksum.condition =
            json.Has("if_cond") ? NonZero(ReadOperand(json.At("if_cond"))) : Constant(1, 1);
        checksum.field = FieldOf(json.At("target"));
        checksum.inputs = ReadHashInputs(calculation.At("input"), &checksum.withPayload);
        checksum.algorithm = ReadAlgorithm(calculation.At("algo"));
        if (json.Get("verify", true).AsBool())
        {
            m_program.verifiedChecksums.push_back(checksum);
        }
        if (json.Get("update", true).AsBool())
        {
            m_program.updatedChecksums.push_back(checksum);
        }
    }
}

/// @return the field that [header, field] names, or NONE for one with no bits
Id
Bmv2Importer::FieldOf(const Document& pair) const
{
    const auto found = m_fields.find(FieldKey(pair.At(0).AsText(), pair.At(1).AsText()));
    if (found == m_fields.end())
    {
        pair.Fail("there is no field " + Quote(pair.At(0).AsText() + "." + pair.At(1).AsText()));
    }
    return found->second;
}

Id
Bmv2Importer::PositionIn(Id header, const Document& fieldName) const
{
    const std::vector<Id>& fields = m_program.headers[header].fields;
    for (Id position = 0; position < fields.size(); ++position)
    {
        if (m_program.fields[fields[position]].name == fieldName.AsText())
        {
            return position;
        }
    }
    fieldName.Fail("there is no field " + Quote(fieldName.AsText()));
}

/// @return the item of a top-level @p list whose @p key has @p value
const Document&
Bmv2Importer::FindIn(const char* list, const char* key, const Document& value) const
{
    for (const Document& item : m_json.GetItems(list))
    {
        if (item.At(key) == value)
        {
            return item;
        }
    }
    m_json.Fail(Concat(list, " has nothing with the ", key, " ", Quote(value.ToText())));
}

Id
Bmv2Importer::Lookup(const Names& names, const Document& name, const char* noun)
{
    const auto found = names.find(name.ToText());
    if (found == names.end())
    {
        name.Fail(Concat("there is no ", noun, " ", Quote(name.ToText())));
    }
    return found->second;
}

SourceLocation
Bmv2Importer::SourceOf(const Document& object) const
{
    const Document* info = object.IsMap() ? object.Find("source_info") : nullptr;
    if (!info || !info->Has("filename"))
    {
        return m_source;
    }
    return {info->At("filename").AsText(),
            static_cast<uint32_t>(info->Get("line", 0).AsUnsigned(UINT32_MAX))};
}

Statement
Bmv2Importer::Make(StatementKind kind, Id id, std::vector<Expr> args) const
{
    return {kind, id, 0, {}, std::move(args), {}, {}, {}, m_source};
}

void
Bmv2Importer::Refuse(const Document& where, const std::string& feature) const
{
    const std::string source = ToString(SourceOf(where));
    where.Fail(Concat(feature, " is not supported", source.empty() ? "" : " (" + source + ")"));
}

} // namespace ns3::innet::pisa
