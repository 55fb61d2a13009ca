// SPDX-License-Identifier: GPL-2.0-only

#include "controller-draws.h"

#include "ns3/controller-paths.h"
#include "ns3/innet-error.h"
#include "ns3/random-variable-stream.h"

#include <cmath>

namespace ns3::innet
{
namespace
{

constexpr int64_t SEED_STREAM = 1'000'000; // clear of the streams of a network's links
constexpr double DAY_SECONDS = 86400;

} // namespace

WorkloadDraws::WorkloadDraws()
{
    const auto random = CreateObject<UniformRandomVariable>();
    random->SetStream(SEED_STREAM);
    const uint64_t high = random->GetInteger(0, INT32_MAX);
    m_seed = high << 31 | random->GetInteger(0, INT32_MAX);
}

uint64_t
WorkloadDraws::GetSeed() const
{
    return m_seed;
}

uint32_t
WorkloadDraws::Uniform(Purpose purpose, uint64_t flow, uint32_t bound) const
{
    return SeededDraw(m_seed + purpose, flow, bound);
}

Picoseconds
WorkloadDraws::Exponential(Purpose purpose, uint64_t flow, double mean) const
{
    return std::llround(-mean * std::log((Uniform(purpose, flow) + 0.5) / UINT32_MAX));
}

Picoseconds
WorkloadDraws::ArrivalGap(uint64_t flow, uint64_t flows, double rate) const
{
    if (static_cast<double>(flows) / rate > DAY_SECONDS)
    {
        throw InputError("--arrival-rate: the flows would take more than a day to arrive");
    }
    return flow == 0 ? 0 : Exponential(ARRIVAL, flow, SECOND / rate);
}

} // namespace ns3::innet
