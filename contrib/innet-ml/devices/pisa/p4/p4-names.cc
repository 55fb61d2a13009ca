// SPDX-License-Identifier: GPL-2.0-only

#include "p4-layout.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-entry-rules.h"

#include <cctype>
#include <map>

namespace ns3::innet
{

using namespace pisa;

namespace
{

std::set<std::string>
MakeWordSet(std::string_view words)
{
    const std::vector<std::string> list = SplitWords(words);
    return {list.begin(), list.end()};
}

/// P4's keywords, the members that every header or stack has, and the preprocessor's names.
bool
IsKeyword(const std::string& name)
{
    static const std::set<std::string> WORDS = MakeWordSet(
        "_ abstract action actions apply bit bool break const continue control default else "
        "entries enum error exit extern false for header header_union if in inout int key list "
        "match_kind out package parser pragma priority return select state string struct switch "
        "table this transition true tuple type typedef value_set varbit void isValid setValid "
        "setInvalid minSizeInBits minSizeInBytes maxSizeInBits maxSizeInBytes V1MODEL_VERSION "
        "PORT_METADATA_SIZE");
    return WORDS.count(name) > 0;
}

/// What the architectures declare, what the printers do, and Python's keywords for BF Runtime.
bool
IsPredefined(const std::string& name)
{
    static const std::set<std::string> WORDS = MakeWordSet(
        "accept reject start verify NoAction exact ternary lpm range optional selector packet_in "
        "packet_out static_assert assert assume clone clone3 clone_preserving_field_list counter "
        "digest direct_counter direct_meter action_profile action_selector hash log_msg "
        "mark_to_drop meter random recirculate recirculate_preserving_field_list register resubmit "
        "resubmit_preserving_field_list truncate update_checksum update_checksum_with_payload "
        "verify_checksum verify_checksum_with_payload Checksum Checksum16 CloneType CounterType "
        "MeterType HashAlgorithm V1Switch SwitchIngress SwitchEgress Parser Deparser "
        "VerifyChecksum ComputeChecksum Ingress "
        "Egress Counter DirectCounter Meter DirectMeter Register RegisterAction Hash Random Digest "
        "Mirror Resubmit CRCPolynomial Lpf Wred MathUnit Alpm Atcam Pipeline Switch ActionProfile "
        "ActionSelector IngressParser "
        "IngressDeparser EgressParser EgressDeparser PacketParser PacketDeparser VerifyChecksums "
        "UpdateChecksums min max invalidate is_validated sizeInBits sizeInBytes headers_t "
        "metadata_t standard_metadata_t hdr meta packet standard_metadata ig_intr_md ig_prsr_md "
        "ig_dprsr_md ig_tm_md eg_intr_md eg_prsr_md eg_dprsr_md eg_oport_md main pipe cell "
        "cell_index low high result result2 result3 result4 and as async await class def del elif "
        "except finally from global import is lambda nonlocal not or pass raise try while with "
        "yield None True False");
    return WORDS.count(name) > 0;
}

/// The keywords that P4 also takes as the name of a field.
bool
IsMemberKeyword(const std::string& name)
{
    return name == "type" || name == "key" || name == "state" || name == "priority";
}

std::string
MakeIdentifier(const std::string& name)
{
    constexpr size_t MOST_CHARACTERS = 100;
    std::string identifier;
    for (const char c : name.substr(name.rfind('.') + 1, MOST_CHARACTERS))
    {
        const auto byte = static_cast<unsigned char>(c);
        identifier += byte < 0x80 && std::isalnum(byte) != 0 ? c : '_';
    }
    const bool badStart = identifier.empty() || StartsWith(identifier, "__") ||
                          std::isdigit(static_cast<unsigned char>(identifier[0])) != 0;
    return badStart ? "x" + identifier : identifier;
}

template <typename T>
P4Names::List
ClaimAll(const std::vector<T>& objects, P4Scope& scope, const char* suffix = "")
{
    P4Names::List names;
    for (const T& object : objects)
    {
        names.push_back(scope.Claim(object.name + suffix));
    }
    return names;
}

void
NameFields(const Program& program, P4Names& names)
{
    names.fields.resize(program.fields.size());
    P4Scope metadata(P4Scope::MEMBERS);
    const Id intrinsics = CountIntrinsicHeaders(program.architecture);
    for (Id id = 0; id < program.headers.size(); ++id)
    {
        const Header& header = program.headers[id];
        P4Scope own(P4Scope::MEMBERS);
        for (const Id field : header.fields)
        {
            P4Scope& scope = header.isMetadata && id >= intrinsics ? metadata : own;
            names.fields[field] = scope.Claim(program.fields[field].name);
        }
    }
}

/// Gives one type to the headers that have the same type name and the same fields.
void
NameHeaderTypes(const Program& program, P4Names& names)
{
    std::map<std::string, std::string> declared;
    for (const Header& header : program.headers)
    {
        std::string signature = header.typeName;
        for (const Id id : header.fields)
        {
            const Field& field = program.fields[id];
            signature += Concat(" ", ToString(field.type), field.isVarbit, names.fields[id]);
        }
        std::string& type = declared[signature];
        if (type.empty() && !header.isMetadata)
        {
            // The architectures' own types end in _t.
            const std::string& given = header.typeName.empty() ? header.name : header.typeName;
            const bool suffixed = EndsWith(given, "_t") || EndsWith(given, "_h");
            type = names.globals.Claim(given.substr(0, given.size() - (suffixed ? 2 : 0)) + "_h");
        }
        names.headerTypes.push_back(type);
    }
}

void
NameHeaders(const Program& program, P4Names& names)
{
    P4Scope members(P4Scope::MEMBERS);
    names.stacks = ClaimAll(program.stacks, members);
    names.headers.resize(program.headers.size());
    names.headerMembers.resize(program.headers.size());
    names.unions.resize(program.unions.size());
    names.unionTypes.resize(program.unions.size());
    P4Names::List unionPaths(program.unions.size());
    for (Id id = 0; id < program.stacks.size(); ++id)
    {
        const HeaderStack& stack = program.stacks[id];
        const std::string type = stack.ofUnions ? names.globals.Claim(stack.name + "_u") : "";
        for (size_t i = 0; i < stack.elements.size(); ++i)
        {
            const Id element = stack.elements[i];
            (stack.ofUnions ? unionPaths : names.headers)[element] =
                Concat("hdr.", names.stacks[id], "[", i, "]");
            if (stack.ofUnions)
            {
                names.unionTypes[element] = type;
            }
        }
    }
    for (Id id = 0; id < program.unions.size(); ++id)
    {
        if (unionPaths[id].empty())
        {
            names.unions[id] = members.Claim(program.unions[id].name);
            names.unionTypes[id] = names.globals.Claim(names.unions[id] + "_u");
            unionPaths[id] = "hdr." + names.unions[id];
        }
        P4Scope own(P4Scope::MEMBERS);
        for (const Id member : program.unions[id].members)
        {
            names.headerMembers[member] = own.Claim(program.headers[member].name);
            names.headers[member] = unionPaths[id] + "." + names.headerMembers[member];
        }
    }
    for (Id id = 0; id < program.headers.size(); ++id)
    {
        if (id < CountIntrinsicHeaders(program.architecture))
        {
            names.headers[id] = program.headers[id].name;
        }
        else if (program.headers[id].isMetadata)
        {
            names.headers[id] = "meta";
        }
        else if (names.headers[id].empty())
        {
            names.headerMembers[id] = members.Claim(program.headers[id].name);
            names.headers[id] = "hdr." + names.headerMembers[id];
        }
    }
}

P4Names::List
NameStates(const Program& program, const P4Scope& globals)
{
    P4Scope scope(P4Scope::GLOBALS, &globals);
    P4Names::List names;
    for (const ParserState& state : program.parser)
    {
        const bool starts = names.empty() || names.size() == program.egressStart;
        names.push_back(starts ? "start" : scope.Claim(state.name));
    }
    return names;
}

P4Names::List
NameKeys(const Program& program, const Table& table, const P4Names& names)
{
    P4Scope scope(P4Scope::MEMBERS);
    P4Names::List keys;
    for (const Key& key : table.keys)
    {
        const Id field = key.value.id;
        keys.push_back(IsPlainKey(key)
                           ? names.headers[program.fields[field].header] + "." + names.fields[field]
                           : scope.Claim(key.name));
    }
    return keys;
}

} // namespace

P4Scope::P4Scope(Kind kind, const P4Scope* outer)
    : m_kind(kind),
      m_outer(outer)
{
}

std::string
P4Scope::Claim(const std::string& name)
{
    const std::string stem = MakeIdentifier(name);
    std::string identifier = stem;
    for (size_t number = 1; IsTaken(identifier); ++number)
    {
        identifier = Concat(stem, "_", number);
    }
    m_names.insert(identifier);
    return identifier;
}

bool
P4Scope::IsTaken(const std::string& name) const
{
    const bool reserved = m_kind == GLOBALS ? IsKeyword(name) || IsPredefined(name)
                                            : IsKeyword(name) && !IsMemberKeyword(name);
    return reserved || m_names.count(name) > 0 || (m_outer != nullptr && m_outer->IsTaken(name));
}

bool
IsPlainKey(const Key& key)
{
    return key.value.op == Op::FIELD && !key.value.type.isSigned;
}

void
AssignNames(P4Layout& layout)
{
    const Program& program = layout.program;
    P4Names& names = layout.names;
    P4Scope& globals = names.globals;
    names.program = P4Scope(P4Scope::GLOBALS).Claim(program.name);

    // What the control plane names has the first choice.
    names.tables.resize(program.tables.size());
    names.actions.resize(program.actions.size());
    for (const P4Control* control : {&layout.ingress, &layout.egress})
    {
        for (const Id table : control->tables)
        {
            names.tables[table] = globals.Claim(program.tables[table].name);
        }
        for (const Id action : control->actions)
        {
            if (names.actions[action].empty())
            {
                names.actions[action] = globals.Claim(program.actions[action].name);
            }
        }
    }
    names.registers = ClaimAll(program.registers, globals);
    names.counters = ClaimAll(program.counters, globals);
    names.meters = ClaimAll(program.meters, globals);
    names.profiles = ClaimAll(program.profiles, globals);
    names.selectors = ClaimAll(program.profiles, globals, "_selector");
    names.valueSets = ClaimAll(program.valueSets, globals);
    names.externs = ClaimAll(program.externs, globals);
    names.digestTypes = ClaimAll(program.externs, globals, "_digest");
    names.registerActions = ClaimAll(program.registerActions, globals);

    NameFields(program, names);
    NameHeaderTypes(program, names);
    NameHeaders(program, names);
    P4Scope errors(P4Scope::MEMBERS);
    for (const std::string& error : program.errors)
    {
        names.errors.push_back(errors.Claim(error));
    }
    names.states = NameStates(program, globals);
    for (const Action& action : program.actions)
    {
        P4Scope scope(P4Scope::GLOBALS, &globals);
        names.parameters.push_back(ClaimAll(action.parameters, scope));
    }
    for (const Table& table : program.tables)
    {
        names.keys.push_back(NameKeys(program, table, names));
    }
}

void
KeepNames(P4Layout& layout)
{
    const Program& program = layout.program;
    P4Names& names = layout.names;
    names.program = P4Scope(P4Scope::GLOBALS).Claim(program.name);
    names.tables = NamesOf(program.tables);
    names.registers = NamesOf(program.registers);
    names.meters = NamesOf(program.meters);
    names.profiles = NamesOf(program.profiles);
    names.valueSets = NamesOf(program.valueSets);
    for (const ActionProfile& profile : program.profiles)
    {
        names.selectors.push_back(profile.selectorName.empty() ? profile.name + "_sel"
                                                               : profile.selectorName);
    }
    for (const Action& action : program.actions)
    {
        names.actions.push_back(action.name.substr(action.name.rfind('.') + 1));
    }
}

} // namespace ns3::innet
