// SPDX-License-Identifier: GPL-2.0-only

/**
 * @file
 * Schedules flows on a GPU with both sets of kernels, and compares every path and every link with
 * the sequential reference. See README.md for its use.
 */

#include "controller-kernels.cuh"
#include "design.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <string>
#include <vector>

#ifndef INNET_LAUNCH
#define INNET_LAUNCH(kernel, blocks, threads, ...) kernel<<<blocks, threads>>>(__VA_ARGS__)
#endif

using namespace ns3::innet;

namespace
{

constexpr int EXIT_WRONG = 1;
constexpr int EXIT_CANNOT_RUN = 2;
constexpr Capacity ONE = 1000000000;
constexpr uint64_t WORKLOAD_SEED = 1;

[[noreturn]] void
Quit(int status, const std::string& message)
{
    std::fprintf(stderr, "controller: %s\n", message.c_str());
    std::exit(status);
}

void
Require(cudaError_t result, const char* doing)
{
    if (result != cudaSuccess)
    {
        Quit(EXIT_CANNOT_RUN, std::string(doing) + ": " + cudaGetErrorString(result));
    }
}

/// An array in device memory.
template <typename T>
class DeviceArray
{
  public:
    explicit DeviceArray(const std::vector<T>& values)
    {
        const size_t bytes = values.size() * sizeof(T);
        Require(cudaMalloc(&m_data, bytes), "allocating GPU memory");
        Require(cudaMemcpy(m_data, values.data(), bytes, cudaMemcpyHostToDevice), "uploading");
    }

    DeviceArray(const DeviceArray&) = delete;
    DeviceArray& operator=(const DeviceArray&) = delete;

    ~DeviceArray()
    {
        cudaFree(m_data);
    }

    T* Get() const
    {
        return m_data;
    }

    /// Waits for the kernels, and copies some values to the same places in @p values.
    void Fetch(std::vector<T>& values, size_t first, size_t count) const
    {
        Require(
            cudaMemcpy(&values[first], m_data + first, count * sizeof(T), cudaMemcpyDeviceToHost),
            "fetching results");
    }

  private:
    T* m_data = nullptr;
};

/// Links and flows, with the reference's results.
struct Workload
{
    int32_t ports;
    std::vector<Capacity> before;
    std::vector<FlowDemand> flows;
    std::vector<Capacity> after;
    std::vector<int32_t> paths;
};

Workload
MakeWorkload(int32_t ports,
             Capacity capacity,
             const uint64_t* capacitySeed,
             const std::vector<FlowDemand>& flows)
{
    Workload work{ports, std::vector<Capacity>(FatTreeLinkCount(ports), capacity), flows, {}, {}};
    for (size_t link = 0; capacitySeed != nullptr && link < work.before.size(); ++link)
    {
        work.before[link] = SeededDraw(*capacitySeed, link, capacity);
    }
    work.after = work.before;
    for (const FlowDemand& flow : flows)
    {
        const FlowLinks links = LinksOf(work.after.data(), ports, flow);
        work.paths.push_back(PlainWorstFit(links, flow.demand));
        if (work.paths.back() != NO_PATH)
        {
            AddAlongPath(links, work.paths.back(), -flow.demand);
        }
    }
    return work;
}

void
LaunchBatch(const DeviceProblem& problem, bool fused, int32_t first, int32_t count)
{
    const int32_t paths = PathCount(problem.ports / 2, 4);
    const int32_t blocks = (paths + PATH_BLOCK_THREADS - 1) / PATH_BLOCK_THREADS;
    if (fused)
    {
        INNET_LAUNCH(ScheduleBatch, 1, ChoosingThreads(paths), problem, first, count);
    }
    for (int32_t flow = first; !fused && flow < first + count; ++flow)
    {
        INNET_LAUNCH(ComputePathResiduals, blocks, PATH_BLOCK_THREADS, problem, flow);
        INNET_LAUNCH(SelectWorstFit, 1, ChoosingThreads(paths), problem, flow);
    }
    Require(cudaGetLastError(), "launching a kernel");
}

/// Schedules all flows on the GPU, and quits if a result is wrong. @return the seconds taken
double
ScheduleAndCheck(const Workload& work, bool fused, int32_t batch)
{
    const auto flows = static_cast<int32_t>(work.flows.size());
    std::vector<int32_t> paths(flows, NO_PATH - 1);
    const DeviceArray<Capacity> matrices(work.before);
    const DeviceArray<Capacity> residuals(std::vector<Capacity>(PathCount(work.ports / 2, 4)));
    const DeviceArray<FlowDemand> requests(work.flows);
    const DeviceArray<int32_t> answers(paths);
    const DeviceProblem problem{matrices.Get(),
                                residuals.Get(),
                                requests.Get(),
                                answers.Get(),
                                work.ports};
    Require(cudaDeviceSynchronize(), "uploading");

    // As in the paper, the input is on the device before the clock starts.
    const auto start = std::chrono::steady_clock::now();
    for (int32_t first = 0; first < flows; first += batch)
    {
        const int32_t count = std::min(batch, flows - first);
        LaunchBatch(problem, fused, first, count);
        answers.Fetch(paths, first, count);
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;

    std::vector<Capacity> after(work.before.size());
    matrices.Fetch(after, 0, after.size());
    if (paths != work.paths || after != work.after)
    {
        Quit(EXIT_WRONG,
             std::string(fused ? "the fused kernel differs" : "the paper's kernels differ") +
                 " from the reference at " + std::to_string(work.ports) + " ports");
    }
    return taken.count();
}

/// @return the paths of the exported design's flows, once both sets of kernels have found them
std::vector<int32_t>
CheckDesign()
{
    const Workload work = MakeWorkload(DESIGN_PORTS,
                                       DESIGN_CAPACITY,
                                       DESIGN_RANDOM_CAPACITIES ? &DESIGN_CAPACITY_SEED : nullptr,
                                       {std::begin(DESIGN_FLOWS), std::end(DESIGN_FLOWS)});
    ScheduleAndCheck(work, false, DESIGN_BATCH);
    ScheduleAndCheck(work, true, DESIGN_BATCH);
    std::fprintf(stderr,
                 "%zu flows: both sets of kernels match the reference\n",
                 work.paths.size());
    return work.paths;
}

int
Attribute(cudaDeviceAttr which)
{
    int value = 0;
    Require(cudaDeviceGetAttribute(&value, which, 0), "asking about the GPU");
    return value;
}

/// CUDA has no query for this; the figures are those of NVIDIA's compute capabilities.
int
CoresPerMultiprocessor()
{
    const int major = Attribute(cudaDevAttrComputeCapabilityMajor);
    const bool first = Attribute(cudaDevAttrComputeCapabilityMinor) == 0;
    if (major == 3)
    {
        return 192;
    }
    return major == 7 || (first && (major == 6 || major == 8)) ? 64 : 128;
}

/// Prints the flow rates on the paper's workload, as the table that `innet calibrate` reads.
void
Measure(int32_t count, const std::vector<int32_t>& sizes)
{
    std::puts("ports,batch,kernels,flows_per_s,"
              "multiprocessors,cores_per_multiprocessor,threads_per_multiprocessor,clock_mhz");
    for (const int32_t ports : sizes)
    {
        std::vector<FlowDemand> flows(count);
        for (int32_t i = 0; i < count; ++i)
        {
            flows[i] = RandomFlow(WORKLOAD_SEED, i, ports, ONE);
        }
        const Workload work = MakeWorkload(ports, ONE, &WORKLOAD_SEED, flows);
        for (const bool fused : {false, true})
        {
            for (int32_t batch = 1; batch <= std::min(count, 1024); batch *= 4)
            {
                std::printf("%d,%d,%s,%.6g,%d,%d,%d,%d\n",
                            ports,
                            batch,
                            fused ? "fused" : "paper",
                            count / ScheduleAndCheck(work, fused, batch),
                            Attribute(cudaDevAttrMultiProcessorCount),
                            CoresPerMultiprocessor(),
                            Attribute(cudaDevAttrMaxThreadsPerMultiProcessor),
                            Attribute(cudaDevAttrClockRate) / 1000);
            }
        }
    }
}

int32_t
ReadMultiple(const std::string& word, int32_t step, int32_t most)
{
    char* end = nullptr;
    const long value = std::strtol(word.c_str(), &end, 10);
    if (*end != '\0' || value < step || value > most || value % step != 0)
    {
        Quit(EXIT_CANNOT_RUN,
             "'" + word + "' is not " + (step == 2 ? "an even number" : "a number") + " from " +
                 std::to_string(step) + " to " + std::to_string(most));
    }
    return static_cast<int32_t>(value);
}

} // namespace

int
main(int argc, char** argv)
{
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.size() == 1 && words[0] == "placements")
    {
        const std::vector<int32_t> paths = CheckDesign();
        std::puts("flow,core");
        for (size_t flow = 0; flow < paths.size(); ++flow)
        {
            std::printf("%zu,%d\n", flow, paths[flow]);
        }
        return 0;
    }
    if (!words.empty() && words[0] != "measure")
    {
        Quit(EXIT_CANNOT_RUN, "usage: controller [placements | measure [FLOWS [PORTS...]]]");
    }
    const int32_t flows = words.size() > 1 ? ReadMultiple(words[1], 1, 10000000) : 10240;
    std::vector<int32_t> sizes;
    for (size_t i = 2; i < words.size(); ++i)
    {
        sizes.push_back(ReadMultiple(words[i], 2, 256));
    }
    CheckDesign(); // It also loads the kernels, which the first measurement must not pay for.
    Measure(flows, sizes.empty() ? std::vector<int32_t>{64, 128, 256} : sizes);
    return 0;
}
