// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-architecture.h"

#include "ns3/innet-text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace ns3::innet::pisa
{
namespace
{

/// One field of intrinsic metadata. A width of 0 means that the chip lacks it.
struct IntrinsicField
{
    const char* name; ///< null for padding
    uint32_t tofino;
    uint32_t tofino2;
};

using IntrinsicFields = std::vector<IntrinsicField>;

/// The fields with validity, each with its header.
constexpr std::array<std::pair<const char*, const char*>, 7> WITH_VALIDITY = {
    {{"ig_tm_md", "ucast_egress_port"},
     {"ig_tm_md", "mcast_grp_a"},
     {"ig_tm_md", "mcast_grp_b"},
     {"ig_dprsr_md", "digest_type"},
     {"ig_dprsr_md", "resubmit_type"},
     {"ig_dprsr_md", "mirror_type"},
     {"eg_dprsr_md", "mirror_type"}}};

/// After the standard metadata, eight headers and that of validity.
constexpr Id VALIDITY_HEADER = 9;

void
AddIntrinsicHeader(Program& program,
                   const std::string& name,
                   const std::string& type,
                   const IntrinsicFields& fields,
                   uint32_t firstPadding = 0)
{
    const Id id = program.headers.size();
    program.headers.push_back({name, type, {}, !EndsWith(name, "_intr_md")});
    uint32_t padding = firstPadding;
    for (const IntrinsicField& field : fields)
    {
        const uint32_t width =
            program.architecture == Architecture::TNA ? field.tofino : field.tofino2;
        if (width == 0)
        {
            continue;
        }
        program.headers[id].fields.push_back(program.fields.size());
        program.fields.push_back({field.name ? field.name : Concat("_pad", padding++), width, id});
        if (!field.name)
        {
            program.fields.back().annotations = {{"padding"}};
        }
    }
}

IntrinsicFields
FromParser()
{
    return {{"global_tstamp", 48, 48}, {"global_ver", 32, 32}, {"parser_err", 16, 16}};
}

/// @return @p own, then what Tofino 2 has for both deparsers, then @p last
IntrinsicFields
ForDeparser(IntrinsicFields own, const IntrinsicFields& last = {})
{
    own.insert(own.end(),
               {{"mirror_io_select", 0, 1},
                {"mirror_hash", 0, 13},
                {"mirror_ingress_cos", 0, 3},
                {"mirror_deflect_on_drop", 0, 1},
                {"mirror_multicast_ctrl", 0, 1},
                {"mirror_egress_port", 0, 9},
                {"mirror_qid", 0, 7},
                {"mirror_coalesce_length", 0, 8},
                {"adv_flow_ctl", 0, 32},
                {"mtu_trunc_len", 0, 14},
                {"mtu_trunc_err_f", 0, 1}});
    own.insert(own.end(), last.begin(), last.end());
    return own;
}

void
AddIngressIntrinsics(Program& program)
{
    const std::string type = "ingress_intrinsic_metadata_";
    AddIntrinsicHeader(program,
                       "ig_intr_md",
                       type + "t",
                       {{"resubmit_flag", 1, 1},
                        {nullptr, 1, 1},
                        {"packet_version", 2, 2},
                        {nullptr, 3, 3},
                        {"ingress_port", 9, 9},
                        {"ingress_mac_tstamp", 48, 48}},
                       1);
    AddIntrinsicHeader(program, "ig_prsr_md", type + "from_parser_t", FromParser());
    AddIntrinsicHeader(
        program,
        "ig_dprsr_md",
        type + "for_deparser_t",
        ForDeparser({{"drop_ctl", 3, 3},
                     {"digest_type", 3, 3},
                     {"resubmit_type", 3, 3},
                     {"mirror_type", 3, 4}},
                    {{"pktgen", 0, 1}, {"pktgen_address", 0, 14}, {"pktgen_length", 0, 10}}));
    AddIntrinsicHeader(program,
                       "ig_tm_md",
                       type + "for_tm_t",
                       {{"ucast_egress_port", 9, 9},
                        {"bypass_egress", 1, 1},
                        {"deflect_on_drop", 1, 1},
                        {"ingress_cos", 3, 3},
                        {"qid", 5, 7},
                        {"icos_for_copy_to_cpu", 3, 3},
                        {"copy_to_cpu", 1, 1},
                        {"packet_color", 2, 2},
                        {"disable_ucast_cutthru", 1, 1},
                        {"enable_mcast_cutthru", 1, 1},
                        {"mcast_grp_a", 16, 16},
                        {"mcast_grp_b", 16, 16},
                        {"level1_mcast_hash", 13, 13},
                        {"level2_mcast_hash", 13, 13},
                        {"level1_exclusion_id", 16, 16},
                        {"level2_exclusion_id", 9, 9},
                        {"rid", 16, 16}});
}

void
AddEgressIntrinsics(Program& program)
{
    const std::string type = "egress_intrinsic_metadata_";
    AddIntrinsicHeader(program,
                       "eg_intr_md",
                       type + "t",
                       {{nullptr, 7, 7},
                        {"egress_port", 9, 9},
                        {nullptr, 5, 5},
                        {"enq_qdepth", 19, 19},
                        {nullptr, 6, 6},
                        {"enq_congest_stat", 2, 2},
                        {nullptr, 14, 0},
                        {"enq_tstamp", 18, 32},
                        {nullptr, 5, 5},
                        {"deq_qdepth", 19, 19},
                        {nullptr, 6, 6},
                        {"deq_congest_stat", 2, 2},
                        {"app_pool_congest_stat", 8, 8},
                        {nullptr, 14, 0},
                        {"deq_timedelta", 18, 32},
                        {"egress_rid", 16, 16},
                        {nullptr, 7, 7},
                        {"egress_rid_first", 1, 1},
                        {nullptr, 3, 1},
                        {"egress_qid", 5, 7},
                        {nullptr, 5, 5},
                        {"egress_cos", 3, 3},
                        {nullptr, 7, 7},
                        {"deflection_flag", 1, 1},
                        {"pkt_length", 16, 16},
                        {nullptr, 0, 8}});
    AddIntrinsicHeader(program, "eg_prsr_md", type + "from_parser_t", FromParser());
    AddIntrinsicHeader(program,
                       "eg_dprsr_md",
                       type + "for_deparser_t",
                       ForDeparser({{"drop_ctl", 3, 3},
                                    {"mirror_type", 3, 4},
                                    {"coalesce_flush", 1, 1},
                                    {"coalesce_length", 7, 7}}));
    AddIntrinsicHeader(program,
                       "eg_oport_md",
                       type + "for_output_port_t",
                       {{"capture_tstamp_on_tx", 1, 1}, {"update_delay_on_tx", 1, 1}});
}

} // namespace

const ArchitectureTraits&
TraitsOf(Architecture architecture)
{
    static constexpr std::array<ArchitectureTraits, 3> TRAITS = {
        {{0, 0, 0, QUEUE_PRIORITIES, 32768, PORTS_PER_PIPE, 0, 0},
         {8, 8, 80, 32, 1024, 72, 68, 4},
         {24, 16, 176, 128, 256, 72, 6, 1}}};
    return TRAITS.at(static_cast<size_t>(architecture));
}

bool
IsTofino(const Program& program)
{
    return program.architecture != Architecture::V1MODEL;
}

Id
CountIntrinsicHeaders(Architecture architecture)
{
    return architecture == Architecture::V1MODEL ? 1 : VALIDITY_HEADER + 1;
}

void
AddIntrinsicHeaders(Program& program)
{
    AddIngressIntrinsics(program);
    AddEgressIntrinsics(program);
    AddIntrinsicHeader(program, "validity", "validity_t", {});
    for (const auto& [header, field] : WITH_VALIDITY)
    {
        program.headers.back().fields.push_back(program.fields.size());
        program.fields.push_back({Concat(header, "_", field), 1, VALIDITY_HEADER});
    }
}

Id
ValidityOf(const Program& program, Id id)
{
    const Field& field = program.fields[id];
    for (size_t i = 0; IsTofino(program) && i < WITH_VALIDITY.size(); ++i)
    {
        if (field.name == WITH_VALIDITY[i].second &&
            program.headers[field.header].name == WITH_VALIDITY[i].first)
        {
            return program.headers[VALIDITY_HEADER].fields[i];
        }
    }
    return NONE;
}

void
AddPortMetadata(Program& program, const std::string& name, std::vector<Parameter> fields)
{
    const std::string port = "ig_intr_md.ingress_port";
    const ArchitectureTraits& traits = TraitsOf(program.architecture);
    Table table;
    table.name = name;
    table.keys = {{port, FieldExpr(program, FindField(program, port))}};
    table.actions = {static_cast<Id>(program.actions.size())};
    table.size = 4 * traits.portsPerPipe;
    program.actions.push_back({"set", std::move(fields), {}, {}});
    program.portMetadata = program.tables.size();
    program.tables.push_back(std::move(table));
}

std::optional<HashUnit>
StandardHash(const std::string& algorithm, const std::string& name)
{
    // As p4c's Tofino back end has them. CRC64 is ECMA-182's.
    static const std::map<std::string, HashUnit> UNITS = {
        {"IDENTITY", {"", HashKind::IDENTITY}},
        {"RANDOM", {"", HashKind::RANDOM}},
        {"XOR8", {"", HashKind::XOR, 8}},
        {"XOR16", {"", HashKind::XOR, 16}},
        {"XOR32", {"", HashKind::XOR, 32}},
        {"CRC8", {"", HashKind::CRC, 8, 0x07}},
        {"CRC16", {"", HashKind::CRC, 16, 0x8005, 0, 0, true}},
        {"CRC32", {"", HashKind::CRC, 32, 0x04c11db7, 0xffffffff, 0xffffffff, true}},
        {"CRC64", {"", HashKind::CRC, 64, 0x42f0e1eba9ea3693}}};
    const auto found = UNITS.find(algorithm);
    if (found == UNITS.end())
    {
        return {};
    }
    HashUnit unit = found->second;
    unit.name = name;
    unit.extended = unit.kind == HashKind::CRC;
    if (unit.kind == HashKind::RANDOM)
    {
        // Each instance has a matrix of its own: FNV-1a of its name.
        uint32_t seed = 2166136261;
        for (const char letter : name)
        {
            seed = (seed ^ static_cast<uint8_t>(letter)) * 16777619;
        }
        unit.polynomial = seed;
    }
    return unit;
}

std::optional<MathUnit>
StandardMathUnit(const std::string& operation, uint64_t a, uint64_t b, const std::string& name)
{
    static const std::map<std::string, double> POWERS =
        {{"MUL", 1}, {"SQR", 2}, {"SQRT", 0.5}, {"DIV", -1}, {"RSQR", -2}, {"RSQRT", -0.5}};
    const auto found = POWERS.find(operation);
    if (found == POWERS.end() || a == 0 || b == 0)
    {
        return {};
    }
    const double power = found->second;
    MathUnit unit{name, power < 0, std::ilogb(power), 0, std::vector<uint32_t>(16)};
    // The leading four bits stand for eighths. Under a root, an odd exponent halves them.
    const uint32_t first = unit.shift < 0 ? 4 : 8;
    const double factor = static_cast<double>(a) / static_cast<double>(b);
    const double largest = factor * std::pow((unit.invert ? first : 15) / 8.0, power);
    unit.scale = std::clamp(std::ilogb(largest) - 7, -32, 31);
    for (uint32_t eighths = first; eighths < 16; ++eighths)
    {
        // p4c fills the table of RSQR with the factor alone, and that is what a chip then holds.
        const double exact = factor * std::pow(eighths / 8.0, operation == "RSQR" ? 0 : power);
        unit.table[eighths] =
            static_cast<uint32_t>(std::min(std::rint(std::ldexp(exact, -unit.scale)), 255.0));
    }
    return unit;
}

uint32_t
DevicePort(const Entries& entries, uint32_t link)
{
    const auto found = std::find_if(entries.portMap.rbegin(),
                                    entries.portMap.rend(),
                                    [link](const PortMapping& each) { return each.link == link; });
    return found == entries.portMap.rend() ? link : found->device;
}

} // namespace ns3::innet::pisa
