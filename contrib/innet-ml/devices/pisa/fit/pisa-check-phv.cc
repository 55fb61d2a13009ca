// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-fit-passes.h"
#include "pisa-lowering.h"

#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <numeric>

namespace ns3::innet::pisa
{
namespace
{

constexpr uint32_t WORD_BITS = 32;

/// What one side of the pipe does with a field.
struct FieldLife
{
    bool carried = false;   ///< it is in a header that this side parses or sends
    bool computed = false;  ///< it is in arithmetic, so it needs a container to itself
    bool result = false;    ///< an ALU's result is written to it
    uint32_t first = NONE;  ///< the stage from which it needs a container; NONE if no stage uses it
    uint32_t last = 0;      ///< the last such stage
    Id group = NONE;        ///< towards the field that stands for all that it is linked with
    SourceLocation linking; ///< a statement that links it
};

/// The header vector of ingress or of egress. Metadata takes room only while it is live.
class SideVector
{
  public:
    SideVector(const Program& program, const std::vector<Unit>& units, bool egress, uint32_t stages)
        : m_program(program),
          m_fields(program.fields.size()),
          m_stages(stages)
    {
        for (Id field = 0; field < m_fields.size(); ++field)
        {
            m_fields[field].group = field;
        }
        for (const Unit& unit : units)
        {
            if (unit.inEgress == egress)
            {
                NoteUses(unit);
            }
        }
        ForEachReachable(program,
                         egress ? program.egress : program.ingress,
                         [this](const Statement& statement) { Link(statement); });
    }

    /// Notes that @p header passes through this side.
    void Carry(Id header)
    {
        for (const Id field : m_program.headers[header].fields)
        {
            m_fields[field].carried = true;
        }
    }

    /// Keeps @p field from the parser to the deparser.
    void Keep(Id field)
    {
        m_fields[field].first = 0;
        m_fields[field].last = m_stages;
    }

    /// @return the most bits that the stages use at once
    uint64_t CountBits() const
    {
        return Peak([this](Id field) -> uint64_t {
            const uint32_t width = Width(field);
            const uint32_t container = width <= 8 ? 8 : std::min(WORD_BITS, (width + 15) / 16 * 16);
            return m_fields[field].computed ? DivideUp(width, container) * container : width;
        });
    }

    /// @return the most 32-bit containers that arithmetic needs at once
    uint64_t CountWords() const
    {
        return Peak([this](Id field) -> uint64_t {
            const bool wide = m_fields[field].computed && Width(field) > WORD_BITS / 2;
            return wide ? DivideUp(Width(field), WORD_BITS) : 0;
        });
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

    /// An ALU reaches only the containers of its own group.
    void CheckGroups(const PhvLimits& limits, Fit& fit)
    {
        std::vector<uint32_t> sizes(m_fields.size());
        std::vector<Id> roots(m_fields.size());
        for (Id field = 0; field < m_fields.size(); ++field)
        {
            roots[field] = Root(field);
            ++sizes[roots[field]];
        }
        for (Id root = 0; root < m_fields.size(); ++root)
        {
            if (sizes[root] <= std::min(limits.groupSize, limits.groupAlus))
            {
                continue;
            }
            const uint64_t all = Peak([&](Id field) { return roots[field] == root ? 1 : 0; });
            const uint64_t results = Peak(
                [&](Id field) { return roots[field] == root && m_fields[field].result ? 1 : 0; });
            if (all > limits.groupSize || results > limits.groupAlus)
            {
                const bool size = all > limits.groupSize;
                Refuse(fit,
                       size ? "phv.group_size" : "phv.group_alus",
                       m_fields[root].linking,
                       Concat("copies and arithmetic link ",
                              size ? all : results,
                              size ? " fields with " : " results with ",
                              FieldName(m_program, root),
                              "; they must share a group of ",
                              size ? limits.groupSize : limits.groupAlus,
                              " containers"));
            }
        }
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
            if (touch.header == 0 || !m_program.headers[touch.header].isMetadata)
            {
                Keep(touch.field);
            }
            else if (touch.Writes())
            {
                // A result is there from the next stage on, so it can replace its own operand.
                life.first = std::min(life.first, unit.stage + 1);
                life.last = std::max(life.last, unit.stage + 1);
            }
            else
            {
                life.first = life.first == NONE ? 0 : life.first;
                life.last = std::max(life.last, unit.stage);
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

    void Link(const Statement& statement)
    {
        if (statement.kind != StatementKind::ASSIGN)
        {
            return;
        }
        const Id target = Unwrap(statement.targets[0]).id;
        const Op op = Unwrap(statement.args[0]).op;
        const bool arithmetic =
            (op >= Op::ADD && op <= Op::MAXIMUM) || op == Op::SHIFT_LEFT || op == Op::SHIFT_RIGHT;
        m_fields[target].computed = m_fields[target].computed || arithmetic;
        m_fields[target].result = m_fields[target].result || !IsWiring(statement.args[0]);
        Touches reads;
        AddTouches(m_program, statement.args[0], Touch::OPERAND, reads);
        for (const Touch& read : reads)
        {
            if (read.use == Touch::OPERAND && read.field != NONE)
            {
                m_fields[read.field].computed = m_fields[read.field].computed || arithmetic;
                const Id root = Root(read.field);
                m_fields[Root(target)].group = root;
                m_fields[root].linking = statement.source;
            }
        }
    }

    /// @return the largest sum of @p weight over the fields that are live in one stage
    uint64_t Peak(const std::function<uint64_t(Id)>& weight) const
    {
        std::vector<int64_t> steps(m_stages + 2);
        for (Id field = 0; field < m_fields.size(); ++field)
        {
            if (const FieldLife& life = m_fields[field]; life.first != NONE)
            {
                const auto amount = static_cast<int64_t>(weight(field));
                steps[life.first] += amount;
                steps[life.last + 1] -= amount;
            }
        }
        std::partial_sum(steps.begin(), steps.end(), steps.begin());
        return static_cast<uint64_t>(*std::max_element(steps.begin(), steps.end()));
    }

    const Program& m_program;        ///< being checked
    std::vector<FieldLife> m_fields; ///< by id
    uint32_t m_stages;               ///< used; this number stands for the deparser
};

} // namespace

void
CheckPhv(const Program& program, const std::vector<Unit>& units, Fit& fit)
{
    if (!fit.target.phv)
    {
        return;
    }
    const PhvLimits& limits = *fit.target.phv;
    const auto stages = static_cast<uint32_t>(fit.stages.size());
    SideVector ingress(program, units, false, stages);
    SideVector egress(program, units, true, stages);
    uint64_t headers = 0;
    for (Id header = 0; header < program.headers.size(); ++header)
    {
        if (!program.headers[header].isMetadata)
        {
            ingress.Carry(header);
            ++headers;
        }
    }
    const EgressInput input = FindEgressInput(program);
    for (const Id header : input.headers)
    {
        egress.Carry(header);
    }
    for (const Id field : input.fields)
    {
        ingress.Keep(field);
    }

    const uint64_t bypassing = ingress.CountBypassing() + egress.CountBypassing();
    const uint64_t spilled = bypassing - std::min<uint64_t>(bypassing, limits.bypassBits);
    Spend(fit,
          "phv.bits",
          ingress.CountBits() + egress.CountBits() + spilled,
          limits.bits,
          "bits of header vector");
    Spend(fit,
          "phv.bits_one_side",
          std::max(ingress.CountBits(), egress.CountBits()),
          limits.bitsOneSide,
          "bits of header vector in one of ingress and egress");
    Spend(fit,
          "phv.words",
          ingress.CountWords() + egress.CountWords(),
          limits.words,
          "32-bit containers for arithmetic");
    Spend(fit,
          "phv.words_one_side",
          std::max(ingress.CountWords(), egress.CountWords()),
          limits.wordsOneSide,
          "32-bit containers for arithmetic in one of ingress and egress");
    Spend(fit, "phv.headers", headers, limits.headers, "headers");
    ingress.CheckGroups(limits, fit);
    egress.CheckGroups(limits, fit);
}

} // namespace ns3::innet::pisa
