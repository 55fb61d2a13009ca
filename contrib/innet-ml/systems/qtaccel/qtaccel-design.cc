// SPDX-License-Identifier: GPL-2.0-only

#include "qtaccel-design.h"

#include "qtaccel-arithmetic.h"
#include "qtaccel-policy.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

namespace ns3::innet
{

namespace
{

void
CheckWorlds(const QtaccelDesign& design)
{
    if (design.worlds.size() != 1 && design.worlds.size() != design.settings.GetLearners())
    {
        throw InputError("a design needs one environment, or one for each learner");
    }
    const QtaccelWorld& first = design.worlds.front();
    const FixedFormat format = design.settings.format;
    for (const QtaccelWorld& world : design.worlds)
    {
        if (world.GetStateBits() != first.GetStateBits() || world.GetYBits() != first.GetYBits() ||
            world.GetActions() != first.GetActions())
        {
            throw InputError("the learners' environments differ in size");
        }
        if (world.GetLargestReward() > -format.ToDouble(format.Min()))
        {
            throw InputError(Concat("a reward of magnitude ",
                                    world.GetLargestReward(),
                                    " does not fit --bits=",
                                    format.bits,
                                    " with --fraction-bits=",
                                    format.fractionBits));
        }
    }
}

/// The forwarding paths cover the three writes that a read of one cycle misses, and no more.
void
CheckLatency(const FpgaProfile& profile, FpgaMemory kind)
{
    if (const unsigned latency = profile.GetMemory(kind).rules.readLatency; latency != 1)
    {
        throw FitError(Concat("read latency: the pipeline needs memory that answers in 1 cycle; ",
                              profile.name,
                              " takes ",
                              latency));
    }
}

void
AddProbabilityTable(const QtaccelSettings& settings,
                    uint32_t addresses,
                    uint32_t actions,
                    FpgaNeeds& needs)
{
    const unsigned sumBits = QtaccelPolicy::GetSumBits(actions);
    needs.memories.push_back(
        {"probabilities", addresses, actions * sumBits, settings.pipelines, settings.memory});
    // One scales the random number, and one for each action scales its exponent.
    needs.multipliers.push_back({sumBits + 1, QTACCEL_RATE_BITS, settings.pipelines});
    needs.multipliers.push_back(
        {settings.format.bits, QTACCEL_RATE_BITS, actions * settings.pipelines});
    if (settings.algorithm == QtaccelAlgorithm::EXP3)
    {
        // The same number again mix in the uniform choice.
        needs.multipliers.push_back(
            {sumBits + 1, QTACCEL_RATE_BITS, (actions + 1) * settings.pipelines});
    }
}

} // namespace

FpgaNeeds
GetQtaccelLearningNeeds(const QtaccelSettings& settings,
                        const FpgaProfile& profile,
                        uint32_t addresses,
                        uint32_t actions)
{
    settings.Check();
    CheckLatency(profile, settings.memory);
    const unsigned bits = settings.format.bits;
    const unsigned actionBits = GetAddressBits(actions);
    const bool byRow = settings.exactMax || settings.HasProbabilityTable();
    // A table has a bank for each pipeline that writes it, and a bank a copy for each read port.
    const uint32_t copies = settings.pipelines * settings.GetLanes();

    FpgaNeeds needs;
    needs.memories.push_back({"Q",
                              byRow ? addresses : uint64_t{addresses} << actionBits,
                              byRow ? actions * bits : bits,
                              copies,
                              settings.memory});
    needs.memories.push_back({"Qmax", addresses, actionBits + bits, 2 * copies, settings.memory});
    needs.multipliers.push_back({bits, QTACCEL_RATE_BITS, 3 * settings.pipelines});
    needs.multipliers.push_back({QTACCEL_RATE_BITS, QTACCEL_RATE_BITS, settings.pipelines});
    if (settings.HasProbabilityTable())
    {
        AddProbabilityTable(settings, addresses, actions, needs);
    }
    return needs;
}

const QtaccelWorld&
QtaccelDesign::GetWorld(uint32_t learner) const
{
    return worlds.at(worlds.size() == 1 ? 0 : learner);
}

unsigned
QtaccelDesign::GetMoveBits() const
{
    return GetWorld().GetGrid() != nullptr ? 2 : 1 + GetWorld().GetStateBits();
}

FpgaNeeds
QtaccelDesign::GetNeeds() const
{
    settings.Check();
    CheckWorlds(*this);
    CheckLatency(profile, FpgaMemory::BLOCK);
    const QtaccelWorld& world = GetWorld();
    const uint64_t addresses = world.GetAddresses();
    FpgaNeeds needs = GetQtaccelLearningNeeds(settings, profile, addresses, world.GetActions());
    // UltraRAM cannot be given initial contents, so the environment is always in block RAM.
    needs.memories.push_back(
        {"rewards", addresses << world.GetActionBits(), settings.format.bits, settings.pipelines});
    needs.memories.push_back(
        {"moves", addresses, world.GetActions() * GetMoveBits(), settings.pipelines});
    if (settings.noise > 0)
    {
        needs.multipliers.push_back(
            {FpgaNormal::FRACTION_BITS + 4, settings.format.bits, settings.pipelines});
    }
    return needs;
}

} // namespace ns3::innet
