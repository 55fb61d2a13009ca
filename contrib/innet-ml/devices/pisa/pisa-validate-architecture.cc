// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-architecture.h"
#include "pisa-validator.h"

#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa
{

void
Validator::CheckArchitecture()
{
    const Program& p = m_program;
    Enter("the program");
    const Id clock = FindField(p, INGRESS_NANOSECONDS);
    Require(clock == NONE || (SameType(p.fields[clock].type, 48) &&
                              p.headers[p.fields[clock].header].isMetadata),
            "clock.ingress_ns must be metadata of 48 bits");
    if (!m_isTofino)
    {
        const auto isDirect = [](const Register& reg) { return reg.table != NONE; };
        return Require(p.egressStart == NONE && p.ingressDeparser.empty() &&
                           p.ingressEmits.empty() && p.egressDeparser.empty() &&
                           p.portMetadata == NONE && p.hashes.empty() && p.mathUnits.empty() &&
                           p.registerParams.empty() &&
                           std::none_of(p.registers.begin(), p.registers.end(), isDirect),
                       "it is for v1model, but has what only TNA has");
    }
    Require(p.verifiedChecksums.empty() && p.updatedChecksums.empty(),
            "TNA computes checksums in its parsers and deparsers");
    Require(p.egressStart < p.parser.size(), "egress has no parser");
    CheckIntrinsics();
    CheckUnits();
}

void
Validator::CheckIntrinsics()
{
    const Program blank = NewProgram("", m_program.architecture);
    for (Id id = 1; id < blank.headers.size(); ++id)
    {
        const Header& wanted = blank.headers[id];
        Enter("the intrinsic metadata " + Quote(wanted.name));
        const Header& header = Get(m_program.headers, id, "header");
        const auto same = [&](Id field) {
            return m_program.fields[field].name == blank.fields[field].name &&
                   SameType(m_program.fields[field].type, blank.fields[field].type) &&
                   !m_program.fields[field].isVarbit;
        };
        Require(header.name == wanted.name && header.isMetadata == wanted.isMetadata &&
                    header.fields == wanted.fields &&
                    std::all_of(header.fields.begin(), header.fields.end(), same),
                "it is not as the architecture declares it");
    }
}

void
Validator::CheckUnits()
{
    for (const HashUnit& unit : m_program.hashes)
    {
        Enter("hash " + Quote(unit.name));
        Require(unit.width >= 1 && unit.width <= 64, "its width must be 1 to 64 bits");
        Require(unit.kind != HashKind::CRC ||
                    std::max({unit.polynomial, unit.init, unit.finalXor}).BitLength() <= unit.width,
                "a figure of its polynomial is too wide");
    }
    for (const MathUnit& unit : m_program.mathUnits)
    {
        Enter("math unit " + Quote(unit.name));
        Require(unit.shift >= -1 && unit.shift <= 1, "its shift must be -1, 0 or 1");
        Require(unit.scale >= -32 && unit.scale <= 31, "its scale must be -32 to 31");
        Require(unit.table.size() == 16 &&
                    *std::max_element(unit.table.begin(), unit.table.end()) < 256,
                "its table must have 16 values below 256");
    }
    for (const RegisterParam& param : m_program.registerParams)
    {
        Enter("register parameter " + Quote(param.name));
        CheckType(param.type);
        Require(param.type.lanes == 1 && param.type.width <= 64,
                "it must be a scalar of at most 64 bits");
        Require(param.initial.BitLength() <= param.type.width, "its initial value is too wide");
    }
}

void
Validator::CheckPortMetadata()
{
    if (m_program.portMetadata == NONE)
    {
        return;
    }
    Enter("the port metadata");
    const Table& table = Get(m_program.tables, m_program.portMetadata, "table");
    Require(table.keys.size() == 1 && table.keys[0].kind == MatchKind::EXACT &&
                table.keys[0].value.type.width == 9 && table.actions.size() == 1 &&
                table.profile == NONE,
            "its table must have a port as its key, and one action");
    uint64_t bits = 0;
    for (const Parameter& field : m_program.actions[table.actions[0]].parameters)
    {
        bits += field.type.width;
    }
    if (const uint32_t most = 8 * TraitsOf(m_program.architecture).portMetadataBytes; bits > most)
    {
        Fail(Concat("it has ", bits, " bits, and a port has ", most));
    }
}

void
Validator::CheckDeparser(const Block& block, const std::vector<Id>& headers, bool isIngress)
{
    Enter(!m_isTofino ? "the deparser"
          : isIngress ? "the ingress deparser"
                      : "the egress deparser");
    m_place = DEPARSER;
    CheckBlock(block);
    ForEachStatement(block, [&](const Statement& statement) {
        m_source = statement.source;
        Require(isIngress || (statement.kind != StatementKind::RESUBMIT &&
                              statement.kind != StatementKind::EXTERN),
                "only the ingress deparser can resubmit, or send a digest");
    });
    m_source = {};
    for (const Id header : headers)
    {
        Require(!Get(m_program.headers, header, "header").isMetadata, "metadata cannot be sent");
    }
}

void
Validator::CheckTofinoCopy(const Statement& s)
{
    const bool mirrors = s.kind == StatementKind::CLONE;
    CheckShape(s, DEPARSER, 0, s.args.size());
    if (mirrors)
    {
        CheckScalar(Get(s.args, 0, "session"), 64);
    }
    uint64_t bits = 0;
    for (size_t i = mirrors ? 1 : 0; i < s.args.size(); ++i)
    {
        CheckScalar(s.args[i], MAX_WIDTH);
        bits += s.args[i].type.width;
    }
    const uint32_t most = mirrors ? MAX_WIDTH : 8 * TraitsOf(m_program.architecture).resubmitBytes;
    if (bits > most)
    {
        Fail(Concat("it keeps ", bits, " bits, and there is room for ", most));
    }
}

void
Validator::CheckIndex(const Expr& index, Id table)
{
    CheckScalar(index, 64);
    Require(table == NONE || (index.op == Op::ENTRY && index.id == table),
            "the array is direct, so its index is the entry of its table");
}

} // namespace ns3::innet::pisa
