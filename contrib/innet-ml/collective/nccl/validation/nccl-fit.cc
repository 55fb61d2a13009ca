// SPDX-License-Identifier: GPL-2.0-only

#include "nccl-fit.h"

#include "ns3/calibrate-profile.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{
namespace
{

constexpr double SMOOTH = 0.02; ///< Errors below this count by their square.
constexpr double STRAY = 0.25;  ///< Those above this count ever less.
constexpr double PULL = 0.1;    ///< A time that has moved by a factor of e weighs as this error.
constexpr double PROBE = 1.15;  ///< The factor by which a cost is raised to find its weights.

/// A cost, with where it starts when nothing has been fitted.
struct HostCost
{
    FitCost cost;
    double unfitted;
};

std::vector<HostCost>
ListHostCosts(const Document& profile)
{
    // The times start from those of NCCL's tuning, less what the simulated network takes. A channel
    // starts at a 24th of NCCL's most for LL, and otherwise with a margin over its share of NVLink.
    // LL128 is no slower than NCCL holds it to be: few rows show its rate, but large rings rest on
    // it.
    const GpuHostProfile host(profile);
    const NcclBeliefs beliefs(host);
    std::vector<HostCost> costs{
        {{"nvlink_gb_per_s", beliefs.nvlink / 10, beliefs.nvlink * 4}, beliefs.nvlink},
        {{"nccl.launch_us", 1, 200}, 6.6},
        {{"nccl.peer_launch_us", 0.1, 50}, 2 * beliefs.postMicros},
        {{"nccl.ll_step_us", 0.1, 20}, 0.6},
        {{"nccl.ll128_step_us", 0.2, 30}, 1.9},
        {{"nccl.simple_step_us", 0.5, 50}, 3.4},
        {{"nccl.ll_network_us", 0.1, 500}, 1.7},
        {{"nccl.ll128_network_us", 0.1, 500}, 5.2},
        {{"nccl.simple_network_us", 0.5, 500}, 8},
        {{"nccl.ll_gb_per_s", 0.2, 50}, beliefs.ll[0] / 24},
        {{"nccl.ll_network_gb_per_s", 0.1, 50}, beliefs.ll[1] / 16},
        {{"nccl.ll128_gb_per_s", beliefs.ringLl128[0] / 2, 200}, beliefs.nvlink / 12},
        {{"nccl.simple_gb_per_s", 2, 200}, beliefs.nvlink / 12},
        {{"nccl.nic_efficiency", 0.2, 1}, 1},
        {{"nccl.peer_efficiency", 0.2, 1}, 1}};
    if (host.nvSwitchReduces)
    {
        costs.push_back({{"nccl.nvls_launch_us", 5, 200}, 25});
        // NCCL holds that its channels just fill NVLink, and that a GPU's reach 60 GB/s.
        costs.push_back({{"nccl.nvls_copy_gb_per_s", 2, 200}, beliefs.nvlink / NVLS_CHANNELS});
        costs.push_back({{"nccl.nvls_sum_gb_per_s", 0.5, 50}, 60.0 / NVLS_CHANNELS});
        costs.push_back({{"nccl.nvls_efficiency", 0.2, 1}, 5.0 / 6});
    }
    return costs;
}

/// @return A time as it is, and the inverse of a rate or an efficiency. It is its own inverse.
double
Linearise(const FitCost& cost, double value)
{
    return EndsWith(cost.key, "_us") ? value : 1 / value;
}

/// @return Whether a cost is a latency of the network. Those differ between clusters of the same
/// GPUs.
bool
IsOfNetwork(const FitCost& cost)
{
    return EndsWith(cost.key, "_network_us");
}

/// @return What an error of @p ratio costs, in a row of @p bytes.
double
GetRowLoss(double ratio, uint64_t bytes)
{
    const double error = std::hypot(std::log(ratio), SMOOTH);
    return (bytes >= NCCL_LARGE_BYTES ? 2 : 1) * STRAY * std::log1p(error / STRAY);
}

/// @return What it costs to move a cost from @p start to @p value. Rates vary less than times.
/// The launch is held firmest: on one cluster alone, it could stand in for any other time.
double
GetPull(const FitCost& cost, double start, double value)
{
    const double firmness = cost.key == "nccl.launch_us" ? 20 : EndsWith(cost.key, "_us") ? 1 : 4;
    return PULL * firmness * std::pow(std::log(value / start), 2);
}

} // namespace

std::vector<FitCost>
ListNcclCosts(const Document& profile)
{
    std::vector<FitCost> costs;
    for (const HostCost& cost : ListHostCosts(profile))
    {
        costs.push_back(cost.cost);
    }
    return costs;
}

Document
WithUnfittedNcclCosts(const Document& profile)
{
    std::vector<Document::Member> values;
    for (const HostCost& cost : ListHostCosts(profile))
    {
        values.emplace_back(cost.cost.key, cost.unfitted);
    }
    return WithProfileValues(profile, values);
}

NcclFit::NcclFit(const Document& start, std::vector<NcclSeries> series, bool newNetwork)
    : m_profile(start),
      m_series(std::move(series)),
      m_costs(ListNcclCosts(start)),
      m_newNetwork(newNetwork)
{
    for (const NcclSeries& table : m_series)
    {
        m_rows.insert(m_rows.end(), table.rows.begin(), table.rows.end());
    }
    std::vector<double> costs;
    costs.reserve(m_costs.size());
    for (const FitCost& cost : m_costs)
    {
        costs.push_back(std::clamp(GetProfileValue(start, cost.key).AsReal(), cost.low, cost.high));
    }
    // Between nodes, a slower NVLink would explain what the network has caused.
    if (std::none_of(m_series.begin(), m_series.end(), [](const NcclSeries& table) {
            return table.nodes == 1;
        }))
    {
        m_costs.front().low = costs.front();
    }
    m_start = Simulate(costs);
    m_weights = Weigh(m_start);
}

std::vector<Document::Member>
NcclFit::Name(const Result& result) const
{
    std::vector<Document::Member> values;
    values.reserve(m_costs.size());
    for (size_t cost = 0; cost < m_costs.size(); ++cost)
    {
        values.emplace_back(m_costs[cost].key, result.costs[cost]);
    }
    return values;
}

NcclFit::Result
NcclFit::Simulate(std::vector<double> costs) const
{
    for (double& cost : costs)
    {
        const double scale = std::pow(10, std::max(0.0, 3 - std::ceil(std::log10(cost))));
        cost = std::round(cost * scale) / scale;
    }
    Result result{std::move(costs), {}};
    result.micros = SimulateSeries(WithProfileValues(m_profile, Name(result)), m_series);
    return result;
}

NcclFit::Weights
NcclFit::Weigh(const Result& at) const
{
    Weights weights;
    for (size_t cost = 0; cost < m_costs.size(); ++cost)
    {
        const double before = Linearise(m_costs[cost], at.costs[cost]);
        std::vector<double> costs = at.costs;
        costs[cost] = Linearise(m_costs[cost], before * PROBE);
        Result probe = Simulate(costs);
        for (size_t row = 0; row < m_rows.size(); ++row)
        {
            probe.micros[row] = (probe.micros[row] - at.micros[row]) /
                                (Linearise(m_costs[cost], probe.costs[cost]) - before);
        }
        weights.push_back(std::move(probe.micros));
    }
    return weights;
}

double
NcclFit::GetLoss(const Result& result, const std::vector<bool>& used) const
{
    double loss = 0;
    for (size_t row = 0; row < m_rows.size(); ++row)
    {
        const double ratio = std::max(result.micros[row] / m_rows[row].micros, 1e-3);
        loss += used[row] ? GetRowLoss(ratio, m_rows[row].bytes) : 0;
    }
    for (size_t cost = 0; cost < m_costs.size(); ++cost)
    {
        loss += GetPull(m_costs[cost], m_start.costs[cost], result.costs[cost]) *
                (m_newNetwork && IsOfNetwork(m_costs[cost]) ? 0.1 : 1);
    }
    return loss;
}

std::vector<double>
NcclFit::Solve(const Result& at, const Weights& weights, const std::vector<bool>& used) const
{
    // One cost at a time, by ever smaller factors, and no further than the weights can be trusted.
    Result best = at;
    double least = GetLoss(best, used);
    const auto tryFactor = [&](size_t index, double factor) {
        const FitCost& cost = m_costs[index];
        const double reach = !EndsWith(cost.key, "_us") ? 2 : IsOfNetwork(cost) ? 100 : 4;
        Result trial = best;
        trial.costs[index] = std::clamp(best.costs[index] * factor,
                                        std::max(cost.low, at.costs[index] / reach),
                                        std::min(cost.high, at.costs[index] * reach));
        const double step =
            Linearise(cost, trial.costs[index]) - Linearise(cost, best.costs[index]);
        for (size_t row = 0; row < m_rows.size(); ++row)
        {
            trial.micros[row] += weights[index][row] * step;
        }
        const double loss = GetLoss(trial, used);
        const bool better = loss < least - 1e-5;
        if (better)
        {
            least = loss;
            best = std::move(trial);
        }
        return better;
    };
    const auto descend = [&](bool all) {
        for (const double factor : {1.2, 1.06, 1.02, 1.006, 1.002})
        {
            for (bool moved = true; moved;)
            {
                moved = false;
                for (size_t cost = 0; cost < m_costs.size(); ++cost)
                {
                    moved = ((all || IsOfNetwork(m_costs[cost])) &&
                             (tryFactor(cost, factor) || tryFactor(cost, 1 / factor))) ||
                            moved;
                }
            }
        }
    };
    // The network explains what it can first. Else a slow one would pass for slow GPUs.
    descend(false);
    descend(true);
    return best.costs;
}

NcclFit::Result
NcclFit::Fit(const std::vector<bool>& used, bool thorough) const
{
    Result best = m_start;
    Weights weights = m_weights;
    for (int steps = thorough ? 6 : 2; steps > 0; --steps)
    {
        const double before = GetLoss(best, used);
        Result trial = Simulate(Solve(best, weights, used));
        for (int halvings = 0; halvings < 3 && GetLoss(trial, used) > before && thorough;
             ++halvings)
        {
            for (size_t cost = 0; cost < m_costs.size(); ++cost)
            {
                trial.costs[cost] = std::sqrt(trial.costs[cost] * best.costs[cost]);
            }
            trial = Simulate(trial.costs);
        }
        const double after = GetLoss(trial, used);
        best = after < before ? trial : best;
        if (after > 0.99 * before)
        {
            break;
        }
        weights = thorough && steps > 1 ? Weigh(best) : weights;
    }
    return best;
}

} // namespace ns3::innet
