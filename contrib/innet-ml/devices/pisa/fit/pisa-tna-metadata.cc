// SPDX-License-Identifier: GPL-2.0-only

// v1model's standard metadata in the terms of TNA's intrinsic metadata.

#include "pisa-tna-passes.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-expressions.h"

#include <algorithm>
#include <array>

namespace ns3::innet::pisa
{
namespace
{

/// @return why the chip's like of @p field would give other values; null if it has none
const char*
DescribeOtherUnit(Id field)
{
    switch (field)
    {
    case INGRESS_GLOBAL_TIMESTAMP:
    case EGRESS_GLOBAL_TIMESTAMP:
        return "counts nanoseconds, not microseconds";
    case ENQ_TIMESTAMP:
    case DEQ_TIMEDELTA:
        return "counts nanoseconds, in 18 bits on Tofino 1";
    case ENQ_QDEPTH:
    case DEQ_QDEPTH:
        return "counts buffer cells, not packets";
    case PACKET_LENGTH:
        return "has it only in egress, with the FCS";
    default:
        return nullptr;
    }
}

class MetadataMapper
{
  public:
    explicit MetadataMapper(TnaMapping& mapping)
        : m_mapping(mapping),
          m_program(mapping.program),
          m_clock(FindField(m_program, INGRESS_NANOSECONDS))
    {
    }

    void Run(bool dropCanBeUndone)
    {
        const bool multicasts = IsWritten(TouchesOf(m_program, m_program.ingress), MCAST_GRP);
        CheckWrites();
        for (ParserState& state : m_program.parser)
        {
            const auto change = [&](Expr& root) { Replace(root, PARSER); };
            ForEachRoot(state.body, change);
            std::for_each(state.keys.begin(), state.keys.end(), change);
        }
        m_mapping.ForEachRootOn(false, [&](Expr& root) { Replace(root, INGRESS); });
        m_mapping.ForEachRootOn(true, [&](Expr& root) { Replace(root, EGRESS); });
        for (Checksum& checksum : m_program.updatedChecksums)
        {
            Replace(checksum.condition, DEPARSER);
            for (Expr& input : checksum.inputs)
            {
                Replace(input, DEPARSER);
            }
        }
        MapDrops(dropCanBeUndone);
        FillStandIns(multicasts);
    }

  private:
    enum Place : uint8_t
    {
        PARSER,
        INGRESS,
        EGRESS,
        DEPARSER
    };

    bool IsSpecial(Id field) const
    {
        return field < STANDARD_FIELD_COUNT || field == m_clock;
    }

    void CheckWrites()
    {
        const auto check = [&](const Statement& statement, Place place) {
            for (const Expr& target : statement.targets)
            {
                const Id field = Unwrap(target).id;
                const bool allowed = field == EGRESS_SPEC || field == MCAST_GRP ||
                                     field == (place == PARSER ? PARSER_ERROR : PRIORITY);
                if (IsSpecial(field) && (!allowed || place == EGRESS))
                {
                    m_mapping.Lack("a write to " + FieldName(m_program, field) +
                                       (place == EGRESS ? " in egress" : ""),
                                   statement.source);
                }
            }
        };
        for (const ParserState& state : m_program.parser)
        {
            ForEachStatement(state.body, [&](const Statement& s) { check(s, PARSER); });
        }
        ForEachReachable(m_program, m_program.ingress, [&](const auto& s) { check(s, INGRESS); });
        ForEachReachable(m_program, m_program.egress, [&](const auto& s) { check(s, EGRESS); });
    }

    void Replace(Expr& root, Place place)
    {
        RewriteExpr(root, [&](Expr& expr) {
            if (expr.op == Op::FIELD && IsSpecial(expr.id))
            {
                const Id field = expr.id;
                expr = Find(field, place);
                (place == EGRESS ? m_mapping.inEgress : m_mapping.inIngress)[field] = expr;
            }
            else if (expr.op == Op::SLICE && expr.args[0].op == Op::SLICE)
            {
                expr.index += expr.args[0].index;
                expr.args = std::vector<Expr>(expr.args[0].args);
            }
        });
    }

    /// @return metadata of ours for @p field; with @p own, not the one that ingress has
    Expr StandIn(Id field, bool own = false)
    {
        const auto [place, isNew] = m_standIns.try_emplace({field, own});
        if (isNew)
        {
            const Field old = m_program.fields[field];
            place->second = m_mapping.AddMetadata(old.name, old.type);
        }
        return place->second;
    }

    Expr Find(Id field, Place place)
    {
        const bool early = place == PARSER || place == INGRESS;
        if (place != DEPARSER && (field == PARSER_ERROR || field == CHECKSUM_ERROR ||
                                  field == INSTANCE_TYPE || field == INGRESS_PORT))
        {
            // As in BMv2, a resubmitted packet comes from port 0.
            return field == INGRESS_PORT && early && m_mapping.resubmits.kept.empty()
                       ? m_mapping.Intrinsic("ig_intr_md.ingress_port")
                       : StandIn(field, field == INSTANCE_TYPE && !early);
        }
        if (field == m_clock && (place == INGRESS || place == EGRESS))
        {
            return early ? m_mapping.Intrinsic("ig_prsr_md.global_tstamp") : StandIn(field);
        }
        if (field == PRIORITY && (place == INGRESS || place == EGRESS))
        {
            m_mapping.notes.usesQueues = m_mapping.notes.usesQueues || early;
            return Slice(m_mapping.Intrinsic(early ? "ig_tm_md.qid" : "eg_intr_md.egress_qid"),
                         2,
                         0);
        }
        static const std::map<std::pair<Id, Place>, const char*> SAME = {
            {{EGRESS_SPEC, INGRESS}, "ig_tm_md.ucast_egress_port"},
            {{MCAST_GRP, INGRESS}, "ig_tm_md.mcast_grp_a"},
            {{EGRESS_PORT, EGRESS}, "eg_intr_md.egress_port"},
            {{EGRESS_RID, EGRESS}, "eg_intr_md.egress_rid"}};
        if (const auto same = SAME.find({field, place}); same != SAME.end())
        {
            return m_mapping.Intrinsic(same->second);
        }
        const char* unit = DescribeOtherUnit(field);
        const std::array<const char*, 4> places = {"the parser", "ingress", "egress", "a checksum"};
        m_mapping.Lack(FieldName(m_program, field) +
                       (unit ? Concat(": the chip ", unit, "; export for bmv2, or write it for TNA")
                             : Concat(" in ", places[place])));
        return StandIn(field, !early);
    }

    /// A drop that a later statement can undo is already the port 511, which no chip has.
    void MapDrops(bool canBeUndone)
    {
        const auto drop = [&](const char* field, bool needed) {
            return [&, field, needed](Statement& statement, Block& out) {
                if (statement.kind != StatementKind::DROP)
                {
                    out.push_back(std::move(statement));
                }
                else if (field == nullptr)
                {
                    m_mapping.Lack("drop in the parser", statement.source);
                }
                else if (needed)
                {
                    out.push_back(MakeAssign(m_mapping.Intrinsic(field),
                                             MakeConstant(1, 3),
                                             statement.source));
                }
            };
        };
        m_mapping.Expand(false, drop("ig_dprsr_md.drop_ctl", !canBeUndone));
        m_mapping.Expand(true, drop("eg_dprsr_md.drop_ctl", true));
        for (ParserState& state : m_program.parser)
        {
            ExpandStatements(state.body, drop(nullptr, false));
        }
    }

    void FillStandIns(bool multicasts)
    {
        const Expr port = m_mapping.Intrinsic("ig_intr_md.ingress_port");
        std::vector<Id>& ports = m_mapping.notes.ports;
        ports = {port.id,
                 m_mapping.Intrinsic("ig_tm_md.ucast_egress_port").id,
                 m_mapping.Intrinsic("eg_intr_md.egress_port").id};
        for (const auto& [key, standIn] : m_standIns)
        {
            const auto [field, inEgress] = key;
            if (field == INGRESS_PORT)
            {
                ports.push_back(standIn.id);
                m_mapping.firstPass.push_back(MakeAssign(standIn, port, {}));
            }
            else if (field == m_clock)
            {
                m_program.ingress.insert(
                    m_program.ingress.begin(),
                    MakeAssign(standIn, m_mapping.Intrinsic("ig_prsr_md.global_tstamp"), {}));
            }
            else if (field == INSTANCE_TYPE && !inEgress)
            {
                m_mapping.secondPass.push_back(
                    MakeAssign(standIn, MakeConstant(INSTANCE_RESUBMITTED, 32), {}));
            }
            else if (field == INSTANCE_TYPE && multicasts)
            {
                const Statement mark =
                    MakeAssign(standIn, MakeConstant(INSTANCE_REPLICATED, 32), {});
                m_mapping.EndIngress(
                    {MakeIf(m_mapping.Intrinsic("ig_tm_md.mcast_grp_a") != 0, {mark}, {}, {})},
                    "multicast and an egress that reads instance_type");
            }
        }
    }

    TnaMapping& m_mapping;                          ///< takes the result
    Program& m_program;                             ///< its program
    Id m_clock;                                     ///< INGRESS_NANOSECONDS, or NONE
    std::map<std::pair<Id, bool>, Expr> m_standIns; ///< by the arguments of StandIn
};

} // namespace

void
MapStandardMetadata(TnaMapping& mapping, bool dropCanBeUndone)
{
    MetadataMapper(mapping).Run(dropCanBeUndone);
}

} // namespace ns3::innet::pisa
