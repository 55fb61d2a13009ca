// SPDX-License-Identifier: GPL-2.0-only

/**
 * @file
 * Runs the exported agents on a GPU with both kernels, and compares every action and the weights
 * with those of the simulator's own learner. See README.md for its use.
 */

#include "agent-kernels.cuh"
#include "design.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#ifndef INNET_LAUNCH
#define INNET_LAUNCH(kernel, blocks, threads, ...) kernel<<<blocks, threads>>>(__VA_ARGS__)
#endif

namespace
{

constexpr int EXIT_WRONG = 1;
constexpr int EXIT_CANNOT_RUN = 2;
constexpr int32_t SAMPLES = static_cast<int32_t>(std::size(DESIGN_SAMPLES));

[[noreturn]] void
Quit(int status, const std::string& message)
{
    std::fprintf(stderr, "agents: %s\n", message.c_str());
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

/// Bytes in device memory.
class DeviceBytes
{
  public:
    template <typename T>
    explicit DeviceBytes(const std::vector<T>& values)
    {
        Require(cudaMalloc(&m_data, values.size() * sizeof(T)), "allocating GPU memory");
        Put(values);
    }

    DeviceBytes(const DeviceBytes&) = delete;
    DeviceBytes& operator=(const DeviceBytes&) = delete;

    ~DeviceBytes()
    {
        cudaFree(m_data);
    }

    template <typename T>
    T* As() const
    {
        return reinterpret_cast<T*>(m_data);
    }

    template <typename T>
    void Put(const std::vector<T>& values) const
    {
        Require(
            cudaMemcpy(m_data, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice),
            "uploading");
    }

    /// Waits for the kernels. @return the first @p count words
    std::vector<int32_t> Fetch(size_t count) const
    {
        std::vector<int32_t> words(count);
        Require(cudaMemcpy(words.data(), m_data, count * sizeof(int32_t), cudaMemcpyDeviceToHost),
                "fetching results");
        return words;
    }

  private:
    char* m_data = nullptr;
};

/// The exported agents on the GPU, with the policies that they were exported with.
class Server
{
  public:
    /// @return the action for each of @p samples: one copy in, one kernel, and one copy out
    std::vector<int32_t> Serve(const std::vector<Sample>& samples, bool learns)
    {
        std::vector<int32_t> order(samples.size());
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(), [&](int32_t a, int32_t b) {
            return samples[a].agent < samples[b].agent;
        });
        std::vector<int32_t> words(HEAD + samples.size() * REQUEST_WORDS);
        for (size_t i = 0; i < order.size(); ++i)
        {
            const Request request = MakeRequest(samples[order[i]], learns);
            std::memcpy(&words[HEAD + i * REQUEST_WORDS], &request, sizeof request);
            ++words[request.agent + 1];
        }
        std::partial_sum(words.begin(), words.begin() + HEAD, words.begin());
        m_batch.Put(words);
        Launch(static_cast<int32_t>(samples.size()), learns);
        const std::vector<int32_t> sorted = m_actions.Fetch(samples.size());
        std::vector<int32_t> actions(samples.size());
        for (size_t i = 0; i < order.size(); ++i)
        {
            actions[order[i]] = sorted[i];
        }
        return actions;
    }

    /// @return a hash of all weights, as design.h has the reference's
    uint32_t HashWeights() const
    {
        uint32_t hash = 0;
        for (const int32_t weight : m_weights.Fetch(size_t{AGENTS} * WEIGHTS))
        {
            hash = hash * 31 + static_cast<uint32_t>(weight);
        }
        return hash;
    }

  private:
    static constexpr size_t HEAD = AGENTS + 1; ///< A batch begins with each agent's start in it.
    static constexpr size_t REQUEST_WORDS = sizeof(Request) / sizeof(int32_t);

    Request MakeRequest(const Sample& sample, bool learns)
    {
        Request request = {sample.agent, 0, 0, sample.reward, GREEDY, {}};
        std::copy_n(sample.state, DIMS, request.state);
        if (learns)
        {
            const auto next = static_cast<int32_t>(m_flows.size());
            const auto [flow, isNew] = m_flows.try_emplace({sample.agent, sample.key}, next);
            request.trace = flow->second;
            request.follows = isNew ? 0 : 1;
            request.action = sample.drawn;
        }
        return request;
    }

    void Launch(int32_t requests, bool learns) const
    {
        const int32_t* starts = m_batch.As<int32_t>();
        const DeviceAgents agents = {m_tilings.As<Tiling>(),
                                     m_weights.As<int32_t>(),
                                     m_traces.As<Trace>(),
                                     reinterpret_cast<const Request*>(starts + HEAD),
                                     m_actions.As<int32_t>()};
        if (learns)
        {
            INNET_LAUNCH(Learn, AGENTS, WARP, agents, starts, DESIGN_ALPHA, DESIGN_GAMMA);
        }
        else
        {
            INNET_LAUNCH(Act, requests, WARP, agents);
        }
        Require(cudaGetLastError(), "launching a kernel");
    }

    DeviceBytes m_tilings{std::vector(std::begin(DESIGN_TILINGS), std::end(DESIGN_TILINGS))};
    DeviceBytes m_weights{std::vector(std::begin(DESIGN_WEIGHTS), std::end(DESIGN_WEIGHTS))};
    DeviceBytes m_traces{std::vector<Trace>(SAMPLES)};
    DeviceBytes m_batch{std::vector<int32_t>(HEAD + SAMPLES * REQUEST_WORDS)};
    DeviceBytes m_actions{std::vector<int32_t>(SAMPLES)};
    std::map<std::pair<int32_t, int32_t>, int32_t> m_flows; ///< By agent and key: the trace.
};

/// Serves all samples in batches, and quits if an action is wrong. @return the seconds taken
double
ServeAndCheck(Server& server, bool learns, int32_t batch)
{
    std::vector<int32_t> actions;
    Require(cudaDeviceSynchronize(), "uploading");
    const auto start = std::chrono::steady_clock::now();
    for (int32_t first = 0; first < SAMPLES; first += batch)
    {
        const Sample* end = DESIGN_SAMPLES + std::min(first + batch, SAMPLES);
        const std::vector<int32_t> answers = server.Serve({DESIGN_SAMPLES + first, end}, learns);
        actions.insert(actions.end(), answers.begin(), answers.end());
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    for (int32_t i = 0; i < SAMPLES; ++i)
    {
        if (actions[i] != (learns ? DESIGN_SAMPLES[i].learning : DESIGN_SAMPLES[i].greedy))
        {
            Quit(EXIT_WRONG,
                 std::string(learns ? "Learn" : "Act") + " differs from the reference at sample " +
                     std::to_string(i));
        }
    }
    if (server.HashWeights() != DESIGN_LEARNED_HASH)
    {
        Quit(EXIT_WRONG, "the weights differ from the reference's");
    }
    return taken.count();
}

} // namespace

int
main(int argc, char** argv)
{
    const bool measures = argc == 2 && std::strcmp(argv[1], "measure") == 0;
    if (argc > 1 && !measures)
    {
        Quit(EXIT_CANNOT_RUN, "usage: agents [measure]");
    }
    // This also loads the kernels, which the first measurement must not pay for.
    Server first;
    ServeAndCheck(first, true, 32);
    ServeAndCheck(first, false, 32);
    std::fprintf(stderr, "%d states: both kernels match the reference\n", SAMPLES);
    if (!measures)
    {
        return 0;
    }
    std::puts("kernel,batch,batch_us");
    for (int32_t batch = 1; batch <= SAMPLES; batch *= 4)
    {
        Server server;
        for (const bool learns : {true, false})
        {
            const double us = 1e6 * ServeAndCheck(server, learns, batch) * batch / SAMPLES;
            std::printf("%s,%d,%.6g\n", learns ? "learn" : "act", batch, us);
        }
    }
    return 0;
}
