// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CONTROLLER_PUBLISHED_H
#define INNET_CONTROLLER_PUBLISHED_H

#include <array>
#include <cstdint>

namespace ns3::innet
{

/**
 * What Imran and Baig measured at one size, on a GeForce GT 640 and a 2.8 GHz Core i5 (section
 * 4.2). Only `innet validate` and `innet calibrate` read these; no model does.
 *
 * The paper's percentages are relative to the larger of two values: its "82% increase" is
 * (GPU - CPU) / GPU, or 5.56 times. Only this reading agrees with its speed-ups.
 */
struct PublishedControllerFigures
{
    int32_t ports;              ///< of each switch
    uint32_t chosenBatch;       ///< the one that the paper recommends
    double gpuFlowsPerSecond;   ///< at that batch
    double speedUp;             ///< GPU over CPU at that batch
    double speedUpAtOne;        ///< at batch 1
    double speedUpAtLarge;      ///< at batch LARGE_BATCH
    double latencyRatioAtLarge; ///< GPU latency over CPU latency, at that batch

    static constexpr uint32_t LARGE_BATCH = 1024; ///< the largest that the text reports
    static constexpr uint32_t FLOWS = 10000;      ///< in each experiment

    /// @return the CPU's rate, which the paper gives only through the speed-up
    constexpr double GetCpuFlowsPerSecond() const
    {
        return gpuFlowsPerSecond / speedUp;
    }
};

/// The three sizes.
constexpr std::array<PublishedControllerFigures, 3> PUBLISHED_CONTROLLER_FIGURES = {{
    {64, 64, 112000, 1.5, 0.54, 1.52, 667},
    {128, 64, 91000, 5, 1.92, 4.85, 208},
    {256, 32, 50000, 10.12, 5.56, 9.39, 98},
}};

} // namespace ns3::innet

#endif
