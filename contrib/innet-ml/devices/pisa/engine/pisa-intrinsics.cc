// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-intrinsics.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

/// Which fields a program names, or moves as part of a whole header.
class Mentions
{
  public:
    explicit Mentions(const Program& program)
        : m_program(program),
          m_fields(program.fields.size())
    {
        for (const ParserState& state : program.parser)
        {
            AddBlock(state.body);
            AddAll(state.keys);
        }
        for (const Action& action : program.actions)
        {
            AddBlock(action.body);
        }
        for (const RegisterAction& action : program.registerActions)
        {
            AddBlock(action.body);
        }
        for (const Table& table : program.tables)
        {
            for (const Key& key : table.keys)
            {
                AddAll({key.value});
            }
        }
        for (const ActionProfile& profile : program.profiles)
        {
            AddAll(profile.inputs);
        }
        for (const Block* block :
             {&program.ingress, &program.ingressDeparser, &program.egress, &program.egressDeparser})
        {
            AddBlock(*block);
        }
        for (const Id header : program.deparser)
        {
            AddHeader(header);
        }
    }

    bool Has(const char* field) const
    {
        const Id id = FindField(m_program, field);
        return id != NONE && m_fields[id];
    }

    bool mirrors = false;

  private:
    void AddBlock(const Block& block)
    {
        ForEachStatement(block, [this](const Statement& statement) {
            AddAll(statement.args);
            AddAll(statement.targets);
            mirrors = mirrors || statement.kind == StatementKind::CLONE;
            if (statement.kind == StatementKind::COPY_HEADER)
            {
                AddHeader(statement.index);
            }
        });
    }

    void AddAll(const std::vector<Expr>& trees)
    {
        for (const Expr& tree : trees)
        {
            ForEachExpr(tree, [this](const Expr& expr) {
                if (expr.op == Op::FIELD)
                {
                    m_fields[expr.id] = true;
                }
            });
        }
    }

    void AddHeader(Id header)
    {
        for (const Id field : m_program.headers[header].fields)
        {
            m_fields[field] = true;
        }
    }

    const Program& m_program;
    std::vector<bool> m_fields;
};

uint32_t
StandardFieldsLike(const Mentions& mentions)
{
    constexpr std::array<std::pair<const char*, StandardField>, 7> ALIKE = {
        {{"eg_intr_md.enq_qdepth", ENQ_QDEPTH},
         {"eg_intr_md.deq_qdepth", DEQ_QDEPTH},
         {"eg_intr_md.enq_tstamp", ENQ_TIMESTAMP},
         {"eg_intr_md.deq_timedelta", DEQ_TIMEDELTA},
         {"eg_prsr_md.global_tstamp", EGRESS_GLOBAL_TIMESTAMP},
         {"ig_prsr_md.global_tstamp", INGRESS_GLOBAL_TIMESTAMP},
         {"ig_tm_md.qid", PRIORITY}}};
    // A mirror session names a queue too.
    uint32_t fields = mentions.mirrors ? 1U << PRIORITY : 0;
    for (const auto& [name, like] : ALIKE)
    {
        fields |= mentions.Has(name) ? 1U << like : 0;
    }
    return fields;
}

} // namespace

Intrinsics::Intrinsics(const Program& program, const Layout& layout)
    : ingressPrefix(PrefixBytes(program, false)),
      egressPrefix(PrefixBytes(program, true))
{
    const auto slotOf = [&](Id field) { return static_cast<Offset>(layout.fields[field].bit / 8); };
    const auto slot = [&](const char* name) { return slotOf(FindField(program, name)); };
    const auto guarded = [&](const char* name) {
        return Guarded{slot(name), slotOf(ValidityOf(program, FindField(program, name)))};
    };
    const auto bits = [&](const std::string& name) {
        const Id id = FindField(program, "eg_intr_md." + name);
        const uint64_t start = uint64_t{8} * layout.headers[program.fields[id].header].image;
        return Bits{static_cast<uint32_t>(layout.fields[id].bit - start),
                    program.fields[id].type.width};
    };
    ingressTimestamp = slot("ig_prsr_md.global_tstamp");
    ingressError = slot("ig_prsr_md.parser_err");
    ingressDrop = slot("ig_dprsr_md.drop_ctl");
    bypass = slot("ig_tm_md.bypass_egress");
    queue = slot("ig_tm_md.qid");
    toCpu = slot("ig_tm_md.copy_to_cpu");
    rid = slot("ig_tm_md.rid");
    level1Exclusion = slot("ig_tm_md.level1_exclusion_id");
    level2Exclusion = slot("ig_tm_md.level2_exclusion_id");
    level1Hash = slot("ig_tm_md.level1_mcast_hash");
    level2Hash = slot("ig_tm_md.level2_mcast_hash");
    port = guarded("ig_tm_md.ucast_egress_port");
    groups = {guarded("ig_tm_md.mcast_grp_a"), guarded("ig_tm_md.mcast_grp_b")};
    egressTimestamp = slot("eg_prsr_md.global_tstamp");
    egressDrop = slot("eg_dprsr_md.drop_ctl");
    egressIsValid = layout.headers[FindByName(program.headers, "eg_intr_md")].valid;
    egressPort = bits("egress_port");
    enqueueDepth = bits("enq_qdepth");
    enqueueTime = bits("enq_tstamp");
    dequeueDepth = bits("deq_qdepth");
    queueTime = bits("deq_timedelta");
    egressRid = bits("egress_rid");
    egressRidFirst = bits("egress_rid_first");
    egressQueue = bits("egress_qid");
    length = bits("pkt_length");
    if (program.architecture == Architecture::T2NA)
    {
        mirrorsOutput = {slot("ig_dprsr_md.mirror_io_select"),
                         slot("eg_dprsr_md.mirror_io_select")};
    }
    const Mentions mentions(program);
    // The others that are not simulated do nothing on a chip either, until they are set up.
    for (const char* field : {"ig_dprsr_md.mtu_trunc_len",
                              "ig_dprsr_md.pktgen",
                              "eg_dprsr_md.mtu_trunc_len",
                              "eg_oport_md.update_delay_on_tx"})
    {
        if (mentions.Has(field))
        {
            throw InputError(Concat(program.name, " uses ", field, ", which is not simulated"));
        }
    }
    readsParserError = mentions.Has("ig_prsr_md.parser_err");
    standardFields = StandardFieldsLike(mentions);
}

uint32_t
PrefixBytes(const Program& program, bool inEgress)
{
    const Id header = FindByName(program.headers, inEgress ? "eg_intr_md" : "ig_intr_md");
    return HeaderWidth(program, header) / 8 +
           (inEgress ? 0 : TraitsOf(program.architecture).portMetadataBytes);
}

} // namespace ns3::innet::pisa
