// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-containers.h"
#include "pisa-fit-passes.h"
#include "pisa-midend.h"

#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <map>

namespace ns3::innet::pisa
{
namespace
{

constexpr uint32_t WORD_BITS = 32;

/// What one side of the pipe does with a field.
struct FieldLife
{
    bool carried = false;   ///< it is in a header that this side sends
    uint32_t size = 0;      ///< of the containers that arithmetic or a pragma needs for it, or 0
    bool result = false;    ///< an ALU's result is written to it
    bool linked = false;    ///< it is an operand or a result together with another field
    uint32_t first = NONE;  ///< the stage from which it needs a container; NONE if no stage uses it
    uint32_t last = 0;      ///< the last such stage
    Id group = NONE;        ///< towards the field that stands for all that it is linked with
    SourceLocation linking; ///< a statement that links it
};

/// What one side needs of the header vector in one stage.
struct VectorUse
{
    uint64_t looseBits = 0; ///< of fields that can lie anywhere
    uint64_t bits = 0;      ///< of all fields
    uint64_t words = 0;     ///< 32-bit containers for arithmetic
};

/// The header vector of ingress or of egress. Metadata takes room only while it is live.
class SideVector
{
  public:
    SideVector(const Program& program,
               const Side& side,
               const std::vector<Unit>& units,
               uint32_t stages)
        : m_program(program),
          m_side(side),
          m_fields(program.fields.size()),
          m_stages(stages)
    {
        for (Id field = 0; field < m_fields.size(); ++field)
        {
            m_fields[field].group = field;
        }
        for (const Id header : side.emitted)
        {
            for (const Id field : program.headers[header].fields)
            {
                m_fields[field].carried = true;
            }
        }
        for (const Unit& unit : units)
        {
            if (unit.inEgress == side.isEgress)
            {
                NoteUses(unit);
            }
        }
        ForEachReachable(program, ControlOf(program, side), [this](const Statement& statement) {
            Link(statement);
        });
        for (const auto& [field, pragma] : FindPragmas(program, side, "pa_container_size"))
        {
            const uint64_t size = Value::Parse(pragma->args.back()).value_or(0).Word();
            m_fields[field].size = size == 8 || size == 16 || size == 32 ? size : 0;
        }
        OverlayHeaders();
    }

    /// @return the bits that no stage uses
    uint64_t CountBypassing() const
    {
        uint64_t bits = 0;
        for (Id field = 0; field < m_fields.size(); ++field)
        {
            bits += m_fields[field].carried && m_fields[field].first == NONE ? Width(field) : 0;
        }
        return bits;
    }

    /// Adds the clusters that are live in @p stage to @p clusters.
    VectorUse Gather(uint32_t stage, std::vector<Cluster>& clusters)
    {
        VectorUse use;
        std::map<Id, Cluster> found;
        std::set<uint64_t> wireBytes;
        for (Id field = 0; field < m_fields.size(); ++field)
        {
            const FieldLife& life = m_fields[field];
            if (life.first > stage || life.last < stage)
            {
                continue;
            }
            const uint32_t width = Width(field);
            if (life.linked || life.size > 0)
            {
                Cluster& cluster = found[Root(field)];
                cluster.members.push_back({width, life.result});
                cluster.size = std::max(cluster.size, life.size);
                cluster.onWire = cluster.onWire || (life.carried && IsOnWire(m_program, field));
                use.bits += life.size > 0 ? DivideUp(width, life.size) * life.size : width;
                use.words += life.size == WORD_BITS ? DivideUp(width, WORD_BITS) : 0;
                continue;
            }
            // A field of a header brings the rest of its bytes with it.
            const size_t before = wireBytes.size();
            for (const VectorByte& byte : BytesOf(m_program, Touch{field}))
            {
                wireBytes.insert(byte.id);
            }
            use.looseBits += life.carried ? 8 * (wireBytes.size() - before) : width;
        }
        for (auto& [root, cluster] : found)
        {
            cluster.inEgress = m_side.isEgress;
            cluster.field = root;
            cluster.source = m_fields[root].linking;
            clusters.push_back(std::move(cluster));
        }
        use.bits += use.looseBits;
        return use;
    }

  private:
    uint32_t Width(Id field) const
    {
        return m_program.fields[field].type.width;
    }

    void NoteUses(const Unit& unit)
    {
        for (const Touch& touch : unit.touches)
        {
            if (touch.field == NONE || touch.use == Touch::IMPLIED)
            {
                continue;
            }
            FieldLife& life = m_fields[touch.field];
            // A result is there from the next stage on, so it can replace its own operand.
            const uint32_t delay = touch.Writes() ? 1 : 0;
            const bool fromStart = m_side.filled[touch.field] || (life.first == NONE && delay == 0);
            life.first = fromStart ? 0 : std::min(life.first, unit.stages.front() + delay);
            life.last = life.carried || m_side.kept[touch.field]
                            ? m_stages
                            : std::max(life.last, unit.stages.back() + delay);
        }
    }

    /// Headers that no packet has together share containers, so only the fullest path counts.
    void OverlayHeaders()
    {
        std::vector<uint64_t> bits(m_program.parser.size());
        std::vector<Id> next(m_program.parser.size(), NONE);
        std::vector<std::vector<Id>> headers(m_program.parser.size());
        for (auto state = m_side.states.rbegin(); state != m_side.states.rend(); ++state)
        {
            uint64_t rest = 0;
            for (const Transition& way : m_program.parser[*state].transitions)
            {
                if (way.next < bits.size() && bits[way.next] > rest)
                {
                    rest = bits[next[*state] = way.next];
                }
            }
            ForEachStatement(m_program.parser[*state].body, [&](const Statement& statement) {
                for (const Id header : HeadersMadeValid(m_program, statement))
                {
                    headers[*state].push_back(header);
                    rest += Weigh(header);
                }
            });
            bits[*state] = rest;
        }
        std::set<Id> hidden(m_side.parsed.begin(), m_side.parsed.end());
        for (Id state = m_side.states.empty() ? NONE : m_side.states[0]; state != NONE;
             state = next[state])
        {
            for (const Id header : headers[state])
            {
                hidden.erase(header);
            }
        }
        if (!m_side.states.empty())
        {
            Hide(std::move(hidden));
        }
    }

    /// A bit that a stage uses counts for more than one that can go round the stages.
    uint64_t Weigh(Id header) const
    {
        uint64_t weight = 0;
        for (const Id field : m_program.headers[header].fields)
        {
            const FieldLife& life = m_fields[field];
            weight += uint64_t{Width(field)} * (life.first != NONE ? 2 : (life.carried ? 1 : 0));
        }
        return weight;
    }

    void Hide(std::set<Id> headers)
    {
        ForEachReachable(m_program, ControlOf(m_program, m_side), [&](const Statement& statement) {
            for (const Id header : HeadersMadeValid(m_program, statement))
            {
                headers.erase(header);
            }
        });
        for (const Id header : headers)
        {
            for (const Id field : m_program.headers[header].fields)
            {
                m_fields[field].carried = false;
                m_fields[field].first = NONE;
            }
        }
    }

    Id Root(Id field)
    {
        while (m_fields[field].group != field)
        {
            field = m_fields[field].group = m_fields[m_fields[field].group].group;
        }
        return field;
    }

    void Unite(Id a, Id b, const SourceLocation& source)
    {
        const Id root = Root(b);
        m_fields[Root(a)].group = root;
        m_fields[root].linking = source;
        m_fields[a].linked = m_fields[a].linked || a != b;
        m_fields[b].linked = m_fields[b].linked || a != b;
    }

    void Link(const Statement& statement)
    {
        for (size_t i = 0; statement.kind == StatementKind::COPY_HEADER &&
                           i < m_program.headers[statement.id].fields.size();
             ++i)
        {
            Unite(m_program.headers[statement.id].fields[i],
                  m_program.headers[statement.index].fields[i],
                  statement.source);
        }
        if (statement.kind != StatementKind::ASSIGN)
        {
            return;
        }
        const Expr& target = statement.targets[0];
        const Id result = Unwrap(target).id;
        const Op op = Unwrap(statement.args[0]).op;
        // A carry or a shift stays within a container, or a pair of the largest.
        const bool whole =
            (op >= Op::ADD && op <= Op::MAXIMUM) || op == Op::SHIFT_LEFT || op == Op::SHIFT_RIGHT;
        const uint32_t size =
            whole ? std::clamp(1U << CeilLog2(target.type.width), 8U, WORD_BITS) : 0;
        m_fields[result].size = std::max(m_fields[result].size, size);
        m_fields[result].result = m_fields[result].result || !IsWiring(statement.args[0]);
        const bool fills = target.op == Op::FIELD || statement.id >= FIRST_PART;
        Touches reads;
        AddTouches(m_program, statement.args[0], Touch::OPERAND, reads);
        for (const Touch& read : reads)
        {
            // A field is cut where a slice of it is copied, and the pieces go their own ways.
            if (read.use == Touch::OPERAND && read.field != NONE &&
                (whole || (fills && read.high - read.low == Width(read.field))))
            {
                m_fields[read.field].size = std::max(m_fields[read.field].size, size);
                Unite(result, read.field, statement.source);
            }
        }
    }

    const Program& m_program;        ///< being checked
    const Side& m_side;              ///< the one in hand
    std::vector<FieldLife> m_fields; ///< by id
    uint32_t m_stages;               ///< used; this number stands for the deparser
};

void
RefuseCluster(const Program& program, const Cluster& cluster, Fit& fit)
{
    const PhvLimits& limits = *fit.target.phv;
    const size_t all = cluster.members.size();
    const auto results = static_cast<size_t>(std::count_if(cluster.members.begin(),
                                                           cluster.members.end(),
                                                           std::mem_fn(&ClusterMember::result)));
    const std::string name = FieldName(program, cluster.field);
    if (all > limits.groupSize || results > limits.groupAlus)
    {
        const bool size = all > limits.groupSize;
        Refuse(fit,
               size ? "phv.group_size" : "phv.group_alus",
               cluster.source,
               Concat("copies and arithmetic link ", size ? all : results) +
                   Concat(size ? " fields with " : " results with ", name) +
                   Concat("; they must share a group of ",
                          size ? limits.groupSize : limits.groupAlus,
                          " containers"));
        return;
    }
    Refuse(fit,
           cluster.size == 8 ? "phv.bytes" : (cluster.size == 16 ? "phv.half_words" : "phv.words"),
           cluster.source,
           Concat("no group of containers has room left for ", name) +
               (all > 1 ? Concat(" and the ", all - 1, " that copies and arithmetic link with it")
                        : ""));
}

} // namespace

void
CheckPhv(const Program& program, const Sides& sides, const std::vector<Unit>& units, Fit& fit)
{
    if (!fit.target.phv)
    {
        return;
    }
    const PhvLimits& limits = *fit.target.phv;
    CheckContainerAlus(program, sides[0], fit);
    CheckContainerAlus(program, sides[1], fit);
    const auto stages = static_cast<uint32_t>(fit.stages.size());
    SideVector ingress(program, sides[0], units, stages);
    SideVector egress(program, sides[1], units, stages);
    const uint64_t bypassing = ingress.CountBypassing() + egress.CountBypassing();
    const uint64_t spilled = bypassing - std::min<uint64_t>(bypassing, limits.bypassBits);

    VectorUse both;
    VectorUse one;
    std::optional<Cluster> leftOver;
    for (uint32_t stage = 0; stage <= std::min(stages, fit.target.stages); ++stage)
    {
        std::vector<Cluster> clusters;
        const VectorUse a = ingress.Gather(stage, clusters);
        const VectorUse b = egress.Gather(stage, clusters);
        const Packing packing = PackClusters(clusters, limits);
        both.bits =
            std::max({both.bits, a.bits + b.bits, packing.bits + a.looseBits + b.looseBits});
        both.words = std::max(both.words, a.words + b.words);
        one.bits = std::max({one.bits, a.bits, b.bits});
        one.words = std::max({one.words, a.words, b.words});
        if (packing.leftOver != nullptr && !leftOver)
        {
            leftOver = *packing.leftOver;
        }
    }
    const size_t known = fit.violations.size();
    const std::string side = " in one of ingress and egress";
    const std::string bits = "bits of header vector";
    const std::string words = "32-bit containers for arithmetic";
    Spend(fit, "phv.bits", both.bits + spilled, limits.bits, bits);
    Spend(fit, "phv.bits_one_side", one.bits, limits.bitsOneSide, bits + side);
    Spend(fit, "phv.words", both.words, limits.words, words);
    Spend(fit, "phv.words_one_side", one.words, limits.wordsOneSide, words + side);
    Spend(fit,
          "phv.headers",
          std::max(sides[0].emitted.size(), sides[1].emitted.size()),
          limits.headers,
          "headers");
    if (leftOver && fit.violations.size() == known)
    {
        RefuseCluster(program, *leftOver, fit);
    }
}

} // namespace ns3::innet::pisa
