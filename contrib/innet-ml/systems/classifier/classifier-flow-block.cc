// SPDX-License-Identifier: GPL-2.0-only
// Flow features in registers. As in the published systems, one hash of the five-tuple picks a
// slot, a second says whose it is, and a time says when it may be taken again.

#include "classifier-blocks.h"

#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <set>

namespace ns3::innet::classifier
{
namespace
{

/// Where the counts of TCP's flags lie. They share registers, since a stage has only four.
struct FlagLayout
{
    FlagLayout(const FlowSettings& settings, const Features& features)
        : width(settings.packets < 16 ? 4 : 8)
    {
        std::set<unsigned> counted;
        for (const Feature* feature : features)
        {
            if (feature->source == Feature::FLOW && feature->place >= FLAG_COUNTS)
            {
                counted.insert(feature->place - FLAG_COUNTS);
            }
        }
        for (const unsigned flag : counted)
        {
            words.resize(words.size() +
                         (words.empty() || words.back().size() * width == 32 ? 1 : 0));
            words.back().push_back(flag);
        }
    }

    /// @return whether the top byte of @p word counts the packets, as the last does if it has room
    bool CountsPackets(size_t word) const
    {
        return word + 1 == words.size() && words[word].size() * width <= 24;
    }

    unsigned GetWordWidth(size_t word) const
    {
        const size_t bits = words[word].size() * width + (CountsPackets(word) ? 8 : 0);
        return std::max(8U, 1U << CeilLog2(bits));
    }

    unsigned width; // of a count, which may run into the next one only after the verdict
    std::vector<std::vector<unsigned>> words;
};

class FlowWriter
{
  public:
    FlowWriter(pisa::ProgramBuilder& builder,
               const FlowSettings& settings,
               const Features& features,
               const FlowInputs& inputs)
        : m_builder(builder),
          m_settings(settings),
          m_inputs(inputs),
          m_flags(settings, features)
    {
        for (const Feature* feature : features)
        {
            m_wanted.insert(feature->source == Feature::FLOW ? feature->place
                                                             : unsigned{FLOW_PACKETS});
        }
    }

    FlowBlock Write()
    {
        using namespace pisa;
        const Expr tag = m_builder.AddMetadata("flow_tag", 32);
        const Expr holder = m_builder.AddMetadata("slot_holder", 32);
        m_block.slot = m_builder.AddMetadata("slot", CeilLog2(m_settings.slots));
        // CRCs are linear, so in another order the same fields give unrelated bits.
        const std::vector<Expr>& tuple = m_inputs.tuple;
        m_block.first = {Compute("hash_flow", tag, HashOf(HashAlgorithm::CRC32, 32, tuple)),
                         Compute("pick_slot",
                                 m_block.slot,
                                 HashOf(HashAlgorithm::CRC32,
                                        m_block.slot.type.width,
                                        {tuple[4], tuple[3], tuple[1], tuple[2], tuple[0]}))};
        const Statement claim = Claim(tag, holder);
        KeepFlags();
        KeepCounts();
        KeepTimes();
        KeepLengths();
        KeepGaps();
        m_block.rest.push_back(claim);
        m_block.rest.push_back(If(holder == 0, m_restart, {If(holder == tag, m_update)}));
        return m_block;
    }

  private:
    /// Assigns in an action of its own, as one that hashes can take no other hash and no constant.
    pisa::Statement Compute(const std::string& name,
                            const pisa::Expr& field,
                            const pisa::Expr& value)
    {
        return Call(m_builder.AddAction(name).Body({Assign(field, value)}));
    }

    pisa::Expr ReadClock(unsigned tickBits)
    {
        return Slice(m_builder.IngressNanoseconds(), tickBits + 31, tickBits);
    }

    /// @return the statement that leaves in @p holder the tag of the slot's live flow, or 0
    pisa::Statement Claim(const pisa::Expr& tag, const pisa::Expr& holder)
    {
        using namespace pisa;
        // The clock is set ahead, so that a slot that was never used has timed out.
        const uint32_t timeout = m_settings.GetTimeoutTicks();
        const Expr now = m_builder.AddMetadata("age_clock", 32);
        m_block.first.push_back(Compute("read_age_clock", now, ReadClock(AGE_TICK_BITS) + timeout));
        const RegisterRef owners = m_builder.AddPairedRegister("owners", 32, m_settings.slots);
        const Expr isFree = now - owners.High() >= timeout;
        const Block body{If(now - owners.High() < timeout, {Output(owners.Low())}),
                         If(isFree || owners.Low() == tag,
                            {Assign(owners.Low(), tag), Assign(owners.High(), now)})};
        return Execute(owners.AddAction("claim_slot", body), m_block.slot, {holder});
    }

    /// Declares a register that starts at a flow's first @p input, and takes the others in by @p
    /// join.
    pisa::Expr Accumulate(const std::string& name, const pisa::Expr& input, pisa::Op join)
    {
        using namespace pisa;
        const RegisterRef reg =
            m_builder.AddRegister(name + "_of_slot", input.type, m_settings.slots);
        const Expr cell = reg.Cell();
        Expr result = m_builder.AddMetadata(name, input.type);
        m_restart.push_back(
            Execute(reg.AddAction("start_" + name, {Assign(cell, input), Output(cell)}),
                    m_block.slot,
                    {result}));
        m_update.push_back(
            Execute(reg.AddAction("update_" + name,
                                  {Assign(cell, Binary(join, cell, input)), Output(cell)}),
                    m_block.slot,
                    {result}));
        return result;
    }

    /// Declares a register that a flow's first packet sets to @p first, and the others @p update.
    template <typename Update>
    pisa::Expr Follow(const std::string& name, const pisa::Term& first, Update update)
    {
        using namespace pisa;
        const RegisterRef reg = m_builder.AddRegister(name + "_of_slot", 32, m_settings.slots);
        Expr result = m_builder.AddMetadata(name, 32);
        m_restart.push_back(
            Execute(reg.AddAction("start_" + name, {Assign(reg.Cell(), first)}), m_block.slot));
        m_update.push_back(
            Execute(reg.AddAction("update_" + name, update(reg.Cell())), m_block.slot, {result}));
        return result;
    }

    bool Wants(std::initializer_list<FlowValue> values) const
    {
        return std::any_of(values.begin(), values.end(), [&](FlowValue value) {
            return m_wanted.count(value) != 0;
        });
    }

    void KeepCounts()
    {
        if (m_block.values.count(FLOW_PACKETS) == 0)
        {
            m_block.values[FLOW_PACKETS] =
                Accumulate("flow_packets", pisa::Constant(1, 8), pisa::Op::SATURATING_ADD);
        }
    }

    void KeepLengths()
    {
        using namespace pisa;
        if (Wants({FLOW_BYTES}))
        {
            m_block.values[FLOW_BYTES] =
                Accumulate("flow_bytes", Cast(m_inputs.length, 32), Op::ADD);
        }
        if (Wants({MIN_LENGTH}))
        {
            m_block.values[MIN_LENGTH] = Accumulate("min_length", m_inputs.length, Op::MINIMUM);
        }
        if (Wants({MAX_LENGTH}))
        {
            m_block.values[MAX_LENGTH] = Accumulate("max_length", m_inputs.length, Op::MAXIMUM);
        }
    }

    void KeepTimes()
    {
        using namespace pisa;
        if (!Wants({DURATION, LAST_GAP, MIN_GAP, MAX_GAP}))
        {
            return;
        }
        // The hash unit cuts out bits at any place, which an ALU cannot across two containers.
        // In the first stage, the flow's hashes and the router's leave it no room.
        const Expr now = m_builder.AddMetadata("gap_clock", 32);
        m_block.rest.push_back(
            Compute("read_gap_clock",
                    now,
                    HashOf(HashAlgorithm::IDENTITY, 32, {ReadClock(GAP_TICK_BITS)})));
        if (Wants({LAST_GAP, MIN_GAP, MAX_GAP}))
        {
            m_block.values[LAST_GAP] = Follow("last_gap", now, [&](const Expr& last) {
                return Block{Output(now - last), Assign(last, now)};
            });
        }
        if (Wants({DURATION}))
        {
            m_block.values[DURATION] = Follow("duration", now, [&](const Expr& start) {
                return Block{Output(now - start)};
            });
        }
    }

    void KeepGaps()
    {
        using namespace pisa;
        for (const FlowValue value : {MIN_GAP, MAX_GAP})
        {
            const auto update = [&](const Expr& cell) {
                const Op join = value == MIN_GAP ? Op::MINIMUM : Op::MAXIMUM;
                return Block{Assign(cell, Binary(join, cell, m_block.values.at(LAST_GAP))),
                             Output(cell)};
            };
            if (Wants({value}))
            {
                m_block.values[value] = value == MIN_GAP ? Follow("min_gap", UINT32_MAX, update)
                                                         : Follow("max_gap", 0, update);
            }
        }
    }

    void KeepFlags()
    {
        using namespace pisa;
        std::vector<Parameter> steps;
        steps.reserve(m_flags.words.size());
        for (size_t word = 0; word < m_flags.words.size(); ++word)
        {
            steps.push_back({Concat("flag_steps", word), m_flags.GetWordWidth(word)});
        }
        if (steps.empty())
        {
            return;
        }
        const ActionRef spread = m_builder.AddAction("spread_flags", steps);
        for (size_t word = 0; word < steps.size(); ++word)
        {
            const Expr step = m_builder.AddMetadata(steps[word].name, steps[word].type);
            spread.Body({Assign(step, spread[steps[word].name])});
            const Expr counts = Accumulate(Concat("flag_counts", word), step, Op::SATURATING_ADD);
            if (const unsigned top = counts.type.width - 1; m_flags.CountsPackets(word))
            {
                m_block.values[FLOW_PACKETS] = Slice(counts, top, top - 7);
            }
            unsigned low = 0;
            for (const unsigned flag : m_flags.words[word])
            {
                m_block.values[FLAG_COUNTS + flag] = Slice(counts, low + m_flags.width - 1, low);
                low += m_flags.width;
            }
        }
        m_block.first.push_back(
            Apply(m_builder.AddTable("flags", {Exact(m_inputs.flags)}, {spread}, 256)));
    }

    pisa::ProgramBuilder& m_builder;
    const FlowSettings& m_settings;
    const FlowInputs& m_inputs;
    FlagLayout m_flags;
    std::set<unsigned> m_wanted;
    FlowBlock m_block;
    pisa::Block m_restart; // for a flow's first packet
    pisa::Block m_update;  // for its others
};

} // namespace

FlowBlock
AddFlowRegisters(pisa::ProgramBuilder& builder,
                 const FlowSettings& settings,
                 const Features& features,
                 const FlowInputs& inputs)
{
    return FlowWriter(builder, settings, features, inputs).Write();
}

void
AddFlowEntries(const FlowSettings& settings, const Features& features, pisa::Entries& entries)
{
    const FlagLayout layout(settings, features);
    for (uint64_t flags = 0; flags < 256 && !layout.words.empty(); ++flags)
    {
        pisa::TableEntry& entry =
            entries.tables.emplace_back(pisa::TableEntry{"flags", {flags}, "spread_flags"});
        for (const std::vector<unsigned>& word : layout.words)
        {
            const size_t index = entry.args.size();
            uint64_t step =
                layout.CountsPackets(index) ? 1U << (layout.GetWordWidth(index) - 8) : 0;
            for (size_t i = 0; i < word.size(); ++i)
            {
                step |= (flags >> word[i] & 1) << i * layout.width;
            }
            entry.args.emplace_back(step);
        }
    }
}

} // namespace ns3::innet::classifier
