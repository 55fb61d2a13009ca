// SPDX-License-Identifier: GPL-2.0-only

#ifndef JOB_REQUEST_H
#define JOB_REQUEST_H

#include "ns3/job-runner.h"
#include "ns3/workload-options.h"

namespace ns3::innet
{

class Flags;

/// What the user says of one job, by flags or in a job file.
struct JobRequest
{
    static constexpr uint32_t MAX_JOBS = 256; ///< In a run.

    std::string where{};                ///< Its file and line, or "".
    Job job{};                          ///< Less its workload and GPUs.
    std::string workload = "googlenet"; ///< A name or a path.
    WorkloadOptions options{};          ///< Its shape.
    std::vector<uint32_t> nodes{};      ///< The servers that it fills, if it names them.
    std::vector<uint32_t> gpus{};       ///< By rank, if it names them.
    std::vector<std::string> keys{};    ///< That its file gives it.

    /// Declares the flags, which are also the keys of a job in a file.
    void AddFlags(Flags& flags);
};

/// Reads the jobs of a TOML file. What a job leaves out is as in @p defaults.
std::vector<JobRequest> ReadJobFile(const std::string& path, const JobRequest& defaults);

/**
 * Gives each job its GPUs. Those that name none take the first servers that are free, in order; or
 * if those are too few, the first free GPUs. Throws InputError for what does not fit.
 * @param room The cluster's GPUs, if it has a size.
 * @param jobs By request, with their workloads.
 * @return How many GPUs the cluster needs.
 */
uint32_t PlaceJobs(const std::vector<JobRequest>& requests,
                   uint32_t gpusPerNode,
                   std::optional<uint32_t> room,
                   std::vector<Job>& jobs);

} // namespace ns3::innet

#endif // JOB_REQUEST_H
