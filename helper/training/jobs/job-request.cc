// SPDX-License-Identifier: GPL-2.0-only

#include "job-request.h"

#include "ns3/innet-error.h"
#include "ns3/innet-flags.h"
#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"
#include "ns3/workload-loader.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

namespace ns3::innet
{

namespace
{

/// Reads 3, "0-3,8" or a list of such.
std::vector<uint32_t>
ReadNumbers(const Document& value)
{
    std::vector<uint32_t> numbers;
    for (const Document& item : value.IsList() ? value.GetItems() : std::vector{value})
    {
        for (const std::string& range : Split(item.ToText(), ','))
        {
            const std::vector<std::string> ends = Split(range, '-');
            const auto parse = [&item](const std::string& text) {
                return WithContext(item.Where(), [&text] {
                    return static_cast<uint32_t>(
                        ParseUnsigned(Trim(text), Workload::MAX_RANKS - 1));
                });
            };
            if (ends.size() > 2 || ends.front().empty() || parse(ends.front()) > parse(ends.back()))
            {
                item.Fail(Quote(range) + " is neither a number nor a rising range such as 0-7");
            }
            for (uint32_t n = parse(ends.front()), last = parse(ends.back()); n <= last; ++n)
            {
                numbers.push_back(n);
            }
            if (numbers.size() > Workload::MAX_RANKS)
            {
                value.Fail(Concat("a job has at most ", Workload::MAX_RANKS, " GPUs"));
            }
        }
    }
    if (numbers.empty())
    {
        value.Fail("the list is empty; leave it out to have the job placed");
    }
    return numbers;
}

JobRequest
ReadJob(const Document& entry, const std::filesystem::path& folder, JobRequest request)
{
    Flags flags;
    request.AddFlags(flags);
    flags.Add("name", "", request.job.name);
    flags.AddDuration("start", "", request.job.start).Range(0, 1e5 * SECOND);
    std::vector<std::string> keys = {"on-nodes", "on-gpus"};
    const Document values = flags.GetValues();
    for (const auto& [name, value] : values.GetMembers())
    {
        keys.push_back(name);
    }
    entry.AllowOnly(keys);
    request.where = entry.Where();
    request.workload = entry.At("workload").AsText();
    for (const auto& [key, value] : entry.GetMembers())
    {
        request.keys.push_back(key);
        Flag* flag = flags.Find(key);
        if (flag == nullptr)
        {
            (key == "on-nodes" ? request.nodes : request.gpus) = ReadNumbers(value);
            continue;
        }
        std::string text = value.ToText();
        if (flag->GetKind() == FlagKind::INPUT && (key != "workload" || !IsBuiltInModel(text)))
        {
            text = (folder / text).string();
        }
        WithContext(value.Where(), [flag, &text] { flag->Set(text); });
    }
    if (!request.nodes.empty() && !request.gpus.empty())
    {
        entry.Fail("give on-nodes or on-gpus, not both");
    }
    return request;
}

} // namespace

void
JobRequest::AddFlags(Flags& flags)
{
    flags.AddInput("workload",
                   "A SimAI or ASTRA-sim file, a Chakra trace's prefix, or " +
                       Join(ListWorkloads(), "|"),
                   workload);
    flags.AddDuration("time-unit", "What 1 means in the file's time columns", options.timeUnit)
        .Range(0, SECOND);
    flags.AddBytes("bucket",
                   "Gradients wait until they make this much together",
                   options.bucketBytes);
    flags.Add("workers", "GPUs of a job", options.ranks).Range(1, Workload::MAX_RANKS);
    flags.Add("iterations", "How often the work is done", job.iterations).AtLeast(1);
    flags.AddDuration("straggler-delay", "How late one worker is with each iteration", job.lag)
        .Range(0, 1000 * SECOND);
    flags.Add("straggler", "The rank of that worker", job.straggler);
    AddWorkloadFlags(flags, options);
}

std::vector<JobRequest>
ReadJobFile(const std::string& path, const JobRequest& defaults)
{
    const Document file = ReadTomlFile(path);
    file.AllowOnly({"format", "job"});
    if (file.Has("format"))
    {
        file.RequireFormat(1);
    }
    const std::vector<Document>& entries = file.GetItems("job");
    if (entries.empty() || entries.size() > JobRequest::MAX_JOBS)
    {
        throw InputError(path,
                         0,
                         Concat("expected 1 to ", JobRequest::MAX_JOBS, " [[job]] tables"));
    }
    std::vector<JobRequest> requests;
    requests.reserve(entries.size());
    for (const Document& entry : entries)
    {
        requests.push_back(ReadJob(entry, std::filesystem::path(path).parent_path(), defaults));
    }
    return requests;
}

uint32_t
PlaceJobs(const std::vector<JobRequest>& requests,
          uint32_t gpusPerNode,
          std::optional<uint32_t> room,
          std::vector<Job>& jobs)
{
    std::map<uint32_t, std::size_t> owners;
    std::set<uint32_t> usedNodes;
    for (std::size_t number = 0; number < jobs.size(); ++number)
    {
        const JobRequest& request = requests[number];
        const std::size_t ranks = jobs[number].workload->ranks.size();
        std::vector<uint32_t>& gpus = jobs[number].gpus = request.gpus;
        for (std::size_t i = 0; i < request.nodes.size() * gpusPerNode && i < ranks; ++i)
        {
            gpus.push_back(request.nodes[i / gpusPerNode] * gpusPerNode + i % gpusPerNode);
        }
        const std::size_t nodes = (ranks + gpusPerNode - 1) / gpusPerNode;
        if (!gpus.empty() && (gpus.size() != ranks || request.nodes.size() > nodes))
        {
            throw InputError(
                Concat(request.where, ": the workload has ", ranks, " ranks, but the job names ") +
                (request.nodes.empty()
                     ? Concat(gpus.size(), " GPUs")
                     : Concat(request.nodes.size(), " nodes of ", gpusPerNode, " GPUs")));
        }
        for (const uint32_t gpu : gpus)
        {
            if (room && gpu >= *room)
            {
                throw InputError(
                    Concat(request.where, ": GPU ", gpu, ", of node ", gpu / gpusPerNode) +
                    Concat(", lies beyond the cluster's ", *room, " GPUs; see --nodes"));
            }
            if (const auto [owner, isNew] = owners.emplace(gpu, number); !isNew)
            {
                throw InputError(Concat(request.where, ": GPU ", gpu, " already has a rank of ") +
                                 Concat("job ", owner->second, ", and ranks cannot share a GPU"));
            }
            usedNodes.insert(gpu / gpusPerNode);
        }
    }
    std::size_t ranks = 0;
    std::size_t nodes = usedNodes.size();
    for (const Job& job : jobs)
    {
        ranks += job.workload->ranks.size();
        nodes += job.gpus.empty() ? DivideUp(job.workload->ranks.size(), gpusPerNode) : 0;
    }
    if (room && ranks > *room)
    {
        throw InputError(Concat("the cluster's ", *room, " GPUs are too few for ", ranks) +
                         " ranks; see --nodes, --gpus-per-node and --topology");
    }
    const bool mayShare = room && nodes * gpusPerNode > *room;
    uint32_t gpu = 0;
    uint32_t needed = 0;
    for (Job& job : jobs)
    {
        gpu = mayShare ? gpu : static_cast<uint32_t>(DivideUp(gpu, gpusPerNode)) * gpusPerNode;
        for (; job.gpus.size() < job.workload->ranks.size(); ++gpu)
        {
            if (mayShare ? owners.count(gpu) == 0 : usedNodes.count(gpu / gpusPerNode) == 0)
            {
                job.gpus.push_back(gpu);
            }
        }
        needed = std::max(needed, 1 + *std::max_element(job.gpus.begin(), job.gpus.end()));
    }
    return needed;
}

} // namespace ns3::innet
