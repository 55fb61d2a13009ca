// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-design.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr Picoseconds TIMEOUTS_OF_PATIENCE = 10000;
constexpr Picoseconds TIMEOUTS_BESIDE_TRAFFIC = 500; ///< Which is simulated all that time.
constexpr uint64_t MOST_PACKETS_IN_FLIGHT = 1 << 24; ///< Each takes some 400 bytes of memory.

/// @return The time of a pass through a switch: the target's, or an attribute's in its place.
Picoseconds
GetPassLatency(const pisa::Fit& fit)
{
    const auto get = [](const char* attribute, Picoseconds ofTarget) {
        TypeId::AttributeInformation info;
        PisaSwitch::GetTypeId().LookupAttributeByName(attribute, &info);
        const Time given = DynamicCast<const TimeValue>(info.initialValue)->Get();
        return given.IsStrictlyNegative() ? ofTarget : ToPicoseconds(given);
    };
    return get("IngressLatency", fit.ingressLatency) + get("EgressLatency", fit.egressLatency);
}

void
SettleWaits(AllReducePlan& plan, const AllReduceEstimate& estimate, Picoseconds longestLag)
{
    AllReduceOptions& options = plan.options;
    AllReduceSettings& settings = plan.settings;
    settings.lossesPerChunk = estimate.losses;
    settings.backOffLimit = estimate.ChooseTimeout(settings.slots);
    settings.timeout = options.timeout.value_or(settings.backOffLimit);
    const Picoseconds timeouts =
        options.sharers > 0 ? TIMEOUTS_BESIDE_TRAFFIC : TIMEOUTS_OF_PATIENCE;
    const Picoseconds patience =
        timeouts * std::max(settings.timeout, settings.backOffLimit) + 2 * longestLag;
    settings.patience =
        options.patience.value_or(std::min(patience, AllReduceOptions::LONGEST_PATIENCE));
    options.slots = settings.slots;
    options.timeout = settings.timeout;
    options.patience = settings.patience;
}

} // namespace

AllReduceDesign::AllReduceDesign(AllReducePlan& plan,
                                 const AllReduceAlgorithm& algorithm,
                                 PisaHelper& switches,
                                 Picoseconds longestLag)
{
    const AllReduceOptions& options = plan.options;
    AllReduceSettings& settings = plan.settings;
    const auto build = [&](uint32_t slots) {
        settings.slots = slots;
        program = std::make_shared<const pisa::Program>(algorithm.MakeProgram(plan));
        fit = switches.GetFit(program);
        passLatency = GetPassLatency(fit);
    };
    // The window depends on the switch's latency, which barely depends on the window.
    build(options.slots.value_or(1));
    const AllReduceTraits traits = algorithm.GetTraits(plan);
    estimate = AllReduceEstimate(plan, traits, passLatency);
    const auto inMemory = static_cast<uint32_t>(MOST_PACKETS_IN_FLIGHT / settings.workers);
    const uint32_t mostSlots = std::max(1U, std::min(traits.mostSlots, inMemory) / options.jobs);
    if (!options.slots && traits.fixedProgram)
    {
        settings.slots = estimate.ChooseSlots(mostSlots);
    }
    else if (!options.slots)
    {
        const bool canFit = fit.violations.empty();
        build(estimate.ChooseSlots(mostSlots));
        while (canFit && !fit.violations.empty())
        {
            build(settings.slots / 2);
        }
    }
    const uint64_t inFlight = uint64_t{settings.slots} * settings.workers * options.jobs;
    if (fit.violations.empty() && inFlight > MOST_PACKETS_IN_FLIGHT)
    {
        throw InputError(Concat("--slots: ", inFlight, " packets would be in flight, above the ") +
                         Concat("limit of ", MOST_PACKETS_IN_FLIGHT));
    }
    SettleWaits(plan, estimate, longestLag);
}

} // namespace ns3::innet
