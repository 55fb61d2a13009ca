// SPDX-License-Identifier: GPL-2.0-only

#include "training-cluster.h"

#include "job-flag-overlay.h"
#include "job-request.h"
#include "job-simulation.h"

#include "ns3/innet-run-record.h"
#include "ns3/innet-unused-flags.h"
#include "ns3/net-servers.h"
#include "ns3/net-topology.h"
#include "ns3/workload-loader.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

namespace ns3::innet
{

namespace
{

constexpr const char* PLAIN = "plain";    ///< The --host that has one GPU, one link and no RoCE.
constexpr double MOST_PACKET_BYTES = 4e9; ///< Over all ranks, unless --fidelity says packet.
constexpr uint32_t USUAL_RANKS = 16;      ///< Those of two servers.

bool
IsRail(const std::string& topology)
{
    return topology == "rail" || StartsWith(topology, "rail:");
}

/// @return Whether @p topology is a rail fabric, or a file in which NVSwitches join GPUs.
bool
HasServers(const std::string& topology)
{
    if (IsRail(topology) || !std::filesystem::is_regular_file(topology))
    {
        return IsRail(topology);
    }
    const Topology file = LoadTopology(topology, 1, {});
    return FindServers(file).size() < file.GetHosts().size();
}

/// @return @p function's result; its errors name the job's place in a file, or else --workload.
template <typename Function>
auto
ForRequest(const JobRequest& request, Function&& function)
{
    return WithContext(request.where.empty() ? "--workload" : request.where, function);
}

} // namespace

class ClusterTraining::State
{
  public:
    explicit State(RunRecord& run);
    bool IsAskedFor();
    void Run();

    const TrainingModel& GetModel() const
    {
        return m_model;
    }

  private:
    void RefuseChanged(const std::vector<std::string>& names, const std::string& why) const;
    bool HasSize() const;
    std::vector<JobRequest> ListRequests();
    LoadedWorkload Load(const JobRequest& request, const GpuCluster& sample, uint32_t share);
    std::vector<LoadedWorkload> LoadAll(const std::vector<JobRequest>& requests,
                                        const GpuCluster& sample);
    Job MakeJob(const JobRequest& request, LoadedWorkload loaded, std::size_t jobs);
    void ChooseFidelity(const std::vector<Job>& jobs);

    RunRecord& m_run;
    Flags& m_flags;
    std::vector<std::string> m_plainOnly; ///< The flags that servers of GPUs lack.
    FlagOverlay m_work;                   ///< The flags of jobs.
    FlagOverlay m_hardware;               ///< Those of the cluster.
    JobRequest m_request;
    std::string m_jobFile;
    uint32_t m_copies = 1;
    std::string m_jobHosts = "separate";
    JobSettings m_settings;
    ClusterOptions& m_options = m_settings.cluster;
    std::optional<LoadedWorkload> m_loaded; ///< By IsAskedFor, with the options of m_request.
    TrainingModel m_model;                  ///< Likewise, for plain hosts.
};

ClusterTraining::State::State(RunRecord& run)
    : m_run(run),
      m_flags(run.GetFlags()),
      m_work(m_flags),
      m_hardware(m_flags)
{
    m_request.AddFlags(m_work.GetOwn());
    m_work.GetOwn().AddInput("job-file", "A TOML file with a [[job]] for each job", m_jobFile);
    Flags& own = m_hardware.GetOwn();
    m_options.drawsLinks = false; // Packets would crowd the ranks out.
    m_options.samplesPackets = true;
    m_options.AddFlags(own);
    *own.Find("host") = Flags().AddInput(
        "host",
        "plain, dgx-a100, dgx-h100 or a profile's file; auto is plain if it will do",
        m_options.host);
    own.AddBytes("packet-budget",
                 "What fast mode may send as packets, to learn the cost of congestion",
                 m_settings.packetBudget);
    own.Add("jobs", "", m_copies);
    own.AddChoice("job-hosts", "", m_jobHosts, {"separate", "shared"});
    own.AddChoice("dtype",
                  "",
                  m_settings.type,
                  {{"float32", DataType::FLOAT32},
                   {"bfloat16", DataType::BFLOAT16},
                   {"int32", DataType::INT32},
                   {"uint32", DataType::INT32}});
    const Document values = m_flags.GetValues();
    for (const auto& [name, value] : values.GetMembers())
    {
        if (!m_work.Has(name) && !m_hardware.Has(name))
        {
            m_plainOnly.push_back(name);
        }
    }
    m_work.Offer();
    m_hardware.Offer();
}

void
ClusterTraining::State::RefuseChanged(const std::vector<std::string>& names,
                                      const std::string& why) const
{
    for (const std::string& name : names)
    {
        if (m_flags.IsChanged(name))
        {
            throw InputError(Concat("--", name, ' ', why));
        }
    }
}

bool
ClusterTraining::State::IsAskedFor()
{
    m_work.Read();
    const bool plain = m_options.host == PLAIN;
    std::string cause = plain || m_options.host == "auto" ? "" : "--host";
    for (const char* name : {"job-file", "nodes", "gpus-per-node", "nics-per-node"})
    {
        cause = cause.empty() && m_flags.IsChanged(name) ? Concat("--", name) : cause;
    }
    if (cause.empty() && !plain && HasServers(m_flags.Find("topology")->GetValue().AsText()))
    {
        cause = "a --topology of servers";
    }
    if (cause.empty())
    {
        m_request.options.defaultRanks = USUAL_RANKS;
        m_loaded = ForRequest(m_request, [this] {
            return LoadWorkload(m_request.workload, m_request.options);
        });
        m_model = m_loaded->model.value_or(TrainingModel());
        cause = m_loaded->model ? "" : "a workload that is not only data parallel";
    }
    if (cause.empty())
    {
        const std::string wayOut = "servers of GPUs; add --host=dgx-h100";
        m_options.host = PLAIN;
        std::vector<std::string> names = m_hardware.ListAdded();
        names.erase(std::find(names.begin(), names.end(), "host"));
        RefuseChanged(names, "is for " + wayOut);
        try
        {
            m_hardware.TakeFirst();
            m_work.TakeFirst();
        }
        catch (const InputError& error)
        {
            throw InputError(Concat(error.what(), "; the others are for ", wayOut));
        }
        NoticeUnused(m_run, m_work.ListAdded(), "on this workload");
        return false;
    }
    if (plain)
    {
        throw InputError(Concat("--host=plain cannot go with ", cause, "; leave it out"));
    }
    RefuseChanged(m_plainOnly, Concat("is only for --host=plain, which cannot go with ", cause));
    m_work.TakeSecond();
    m_hardware.TakeSecond();
    return true;
}

/// @return Whether the flags say how many servers the cluster has.
bool
ClusterTraining::State::HasSize() const
{
    const std::string& topology = m_options.network.topology;
    return m_options.nodes || !(IsRail(topology) || topology == "star");
}

std::vector<JobRequest>
ClusterTraining::State::ListRequests()
{
    if (m_copies > 1 && m_jobHosts == "shared")
    {
        throw InputError("--job-hosts=shared: jobs cannot share GPUs; a --job-file can put them on "
                         "different GPUs of the same servers");
    }
    if (m_jobFile.empty())
    {
        return std::vector<JobRequest>(m_copies, m_request);
    }
    RefuseChanged({"jobs", "workload"}, "cannot go with --job-file, which lists the jobs");
    return ReadJobFile(m_jobFile, m_request);
}

/// @param sample The cluster that the flags make by themselves.
/// @param share The GPUs that the job may fill, if nothing gives it a size.
LoadedWorkload
ClusterTraining::State::Load(const JobRequest& request, const GpuCluster& sample, uint32_t share)
{
    WorkloadOptions options = request.options;
    const ClusterShape& shape = sample.GetShape();
    const std::size_t named = request.gpus.size() + request.nodes.size() * shape.gpusPerNode;
    options.gpusPerNode = shape.gpusPerNode;
    options.defaultRanks = named > 0 ? static_cast<uint32_t>(named) : share;
    options.mayGrow = !HasSize() && named == 0;
    options.gpuTflops =
        sample.GetHost().source.Get("gpu_tflops", options.gpuTflops).AsReal(1e-3, 1e6);
    if (!m_loaded || !options.mayGrow || options.gpuTflops != m_request.options.gpuTflops ||
        options.defaultRanks != m_request.options.defaultRanks ||
        options.gpusPerNode != m_request.options.gpusPerNode)
    {
        std::error_code error;
        if (m_loaded && std::filesystem::is_other(request.workload, error))
        {
            throw InputError("--workload is a pipe, which can be read only once, so give --host");
        }
        m_loaded.reset();
        m_loaded = ForRequest(request, [&] { return LoadWorkload(request.workload, options); });
    }
    return std::exchange(m_loaded, {}).value();
}

/// Jobs with no size get equal shares of the servers that the others leave, or else of the GPUs.
/// @return By request; of copies, only the first.
std::vector<LoadedWorkload>
ClusterTraining::State::LoadAll(const std::vector<JobRequest>& requests, const GpuCluster& sample)
{
    const ClusterShape& shape = sample.GetShape();
    const auto sharers = static_cast<uint32_t>(HasSize() ? requests.size() : 1);
    const uint32_t even = std::max(shape.nodes / sharers, 1U) * shape.gpusPerNode;
    std::vector<LoadedWorkload> loaded;
    loaded.reserve(requests.size());
    std::vector<std::size_t> open;
    std::set<uint32_t> named;
    int64_t nodes = shape.nodes;
    int64_t gpus = sample.CountRanks();
    for (std::size_t number = 0; number < (m_jobFile.empty() ? 1 : requests.size()); ++number)
    {
        const JobRequest& request = requests[number];
        const LoadedWorkload& own = loaded.emplace_back(Load(request, sample, even));
        const bool isPlaced = !request.nodes.empty() || !request.gpus.empty();
        std::error_code error;
        if (!isPlaced && !request.options.ranks && !own.hasSize &&
            !std::filesystem::is_other(request.workload, error)) // A pipe is read only once.
        {
            open.push_back(number);
            continue;
        }
        const auto ranks = static_cast<int64_t>(own.workload.ranks.size());
        gpus -= ranks;
        nodes -= isPlaced ? 0 : (ranks + shape.gpusPerNode - 1) / shape.gpusPerNode;
        named.insert(request.nodes.begin(), request.nodes.end());
        for (const uint32_t gpu : request.gpus)
        {
            named.insert(gpu / shape.gpusPerNode);
        }
    }
    nodes -= static_cast<int64_t>(named.size());
    const auto count = static_cast<int64_t>(open.size());
    if (HasSize() && !m_jobFile.empty() && count > 0)
    {
        const auto share =
            static_cast<uint32_t>(nodes >= count ? nodes / count * shape.gpusPerNode
                                                 : std::max<int64_t>(gpus / count, 1));
        for (std::size_t i = 0; i < open.size() && share != even; ++i)
        {
            loaded[open[i]] = Load(requests[open[i]], sample, share);
        }
    }
    return loaded;
}

Job
ClusterTraining::State::MakeJob(const JobRequest& request, LoadedWorkload loaded, std::size_t jobs)
{
    Job job = request.job;
    job.workload = std::make_shared<Workload>(std::move(loaded.workload));
    job.name = job.name.empty() ? job.workload->name : job.name;
    if (m_jobFile.empty())
    {
        NoticeUnused(m_run, loaded.idleFlags, "on this workload");
    }
    for (const std::string& key : request.keys)
    {
        const std::vector<std::string>& idle = loaded.idleFlags;
        if (std::count(idle.begin(), idle.end(), key) > 0 || (key == "straggler" && job.lag == 0))
        {
            m_run.Notice(Concat(request.where, ": ", key, " has no effect on this job"));
        }
    }
    if (loaded.model && jobs == 1)
    {
        m_run.SetMetric("gradient_bytes", loaded.model->GetGradientBytes());
    }
    if (job.straggler >= job.workload->ranks.size())
    {
        throw InputError(Concat(request.where.empty() ? "--" : request.where + ": ", "straggler") +
                         Concat(": the ranks are 0 to ", job.workload->ranks.size() - 1));
    }
    return job;
}

void
ClusterTraining::State::ChooseFidelity(const std::vector<Job>& jobs)
{
    double bytes = 0;
    for (const Job& job : jobs)
    {
        for (uint32_t rank = 0; rank < job.gpus.size() && bytes <= MOST_PACKET_BYTES; ++rank)
        {
            bytes += static_cast<double>(job.workload->GetBytes(rank)) * job.iterations;
        }
    }
    if (bytes > MOST_PACKET_BYTES && !m_flags.IsGiven("fidelity"))
    {
        m_hardware.GetOwn().Find("fidelity")->Set("fast"); // So it does not count as given.
        m_run.Notice(Concat("the ranks exchange more than ", MOST_PACKET_BYTES / 1e9, " GB, so ") +
                     "this runs with --fidelity=fast; give --fidelity=packet for every packet");
    }
}

void
ClusterTraining::State::Run()
{
    const std::vector<JobRequest> requests = ListRequests();
    const std::shared_ptr<const GpuCluster> sample = ClusterOptions(m_options).MakeCluster(nullptr);
    std::vector<LoadedWorkload> loaded = LoadAll(requests, *sample);
    std::vector<Job> jobs;
    jobs.reserve(requests.size());
    for (const JobRequest& request : requests)
    {
        const bool copy = m_jobFile.empty() && !jobs.empty();
        jobs.push_back(copy ? jobs.front()
                            : MakeJob(request, std::move(loaded[jobs.size()]), requests.size()));
        if (!copy)
        {
            const Workload& workload = *jobs.back().workload;
            const std::string of = m_jobFile.empty() ? "" : Concat(" of job ", jobs.size() - 1);
            m_run.AddFinding("Workload" + of, Concat(workload.name, ": ", workload.description));
            for (const std::string& notice : workload.notices)
            {
                m_run.Notice(notice);
            }
        }
    }
    const auto room = HasSize() ? std::optional(sample->CountRanks()) : std::nullopt;
    const uint32_t gpus = PlaceJobs(requests, sample->GetShape().gpusPerNode, room, jobs);
    ChooseFidelity(jobs);
    if (m_jobFile.empty())
    {
        m_request.options.ranks = static_cast<uint32_t>(jobs.front().gpus.size());
    }
    NoticeUnused(m_run, {"trace-packets"}, "on servers of GPUs");
    if (m_request.job.lag == 0)
    {
        NoticeUnused(m_run, {"straggler"}, "without --straggler-delay");
    }
    const std::shared_ptr<const GpuCluster> cluster = m_options.MakeCluster(&m_run, gpus);
    if (m_jobFile.empty() && cluster->CountRanks() - gpus >= cluster->GetShape().gpusPerNode)
    {
        m_run.Notice(Concat("the workload uses only the first ", gpus, " of the cluster's ") +
                     Concat(cluster->CountRanks(), " GPUs"));
    }
    if (!m_options.fast)
    {
        NoticeUnused(m_run, {"packet-budget"}, "with --fidelity=packet");
    }
    m_settings.listsJobs = jobs.size() > 1 || !m_jobFile.empty();
    SimulateJobs(m_run, m_settings, cluster, jobs);
}

ClusterTraining::ClusterTraining(RunRecord& run)
    : m_state(std::make_unique<State>(run))
{
}

ClusterTraining::~ClusterTraining() = default;

bool
ClusterTraining::IsAskedFor()
{
    return m_state->IsAskedFor();
}

const TrainingModel&
ClusterTraining::GetModel() const
{
    return m_state->GetModel();
}

void
ClusterTraining::Run()
{
    m_state->Run();
}

} // namespace ns3::innet
