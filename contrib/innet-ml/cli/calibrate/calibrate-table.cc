// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/calibrate-problem.h"

namespace ns3::innet
{

const std::vector<Calibration>&
GetCalibrations()
{
    static const std::vector<Calibration> calibrations{
        {"nic",
         "design, bits, workers, work_dims, state_action_p50_us, state_update_p50_us",
         ReadNicProblem},
        {"gpu", "ports, batch, flows_per_s, as the CUDA export prints them", ReadGpuProblem},
        {"scalar-cpu", "ports, flows_per_s", ReadScalarCpuProblem},
    };
    return calibrations;
}

} // namespace ns3::innet
