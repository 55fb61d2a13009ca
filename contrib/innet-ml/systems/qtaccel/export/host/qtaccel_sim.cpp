// SPDX-License-Identifier: GPL-2.0-only
// The host program with Verilator's model in place of a device. Every AXI channel stalls at random,
// and the model must hold what it offers until that is taken.

#include "Vdevice.h"
#include "qtaccel_design.h"
#include "qtaccel_driver.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

namespace
{

constexpr const char* SIM_USAGE =
    "  stalls P               the chance that a channel waits in a cycle; 0.3 at first\n"
    "  refuses OFFSET VALUE   fail unless that write gets SLVERR\n"
    "  exchange IN OUT        the agent: send one pcap file's frames, and expect the other's\n";

constexpr unsigned PATIENCE = 100000; ///< Cycles in which something must happen.

using Frame = std::vector<uint8_t>;

Vdevice* g_top = nullptr;
double g_stalls = 0.3;
uint64_t g_cycles = 0;

void
Require(bool holds, const std::string& fault)
{
    if (!holds)
    {
        std::fprintf(stderr, "FAIL: %s\n", fault.c_str());
        std::exit(1);
    }
}

bool
Goes()
{
    return drand48() >= g_stalls;
}

/// Lets the outputs follow the inputs, ahead of a clock edge.
void
Settle()
{
    g_top->aclk = 0;
    g_top->eval();
}

void
Edge()
{
    g_top->aclk = 1;
    g_top->eval();
    ++g_cycles;
}

/// The master's side of a channel that carries one transfer to the device.
struct Offer
{
    CData& valid;
    const CData& ready;
    bool done = false;

    /// @return Whether the payload must be on the wires; at other times they carry noise.
    bool Drive()
    {
        valid = !done && (valid || Goes());
        return valid;
    }

    void Sample()
    {
        done = done || (valid && ready);
    }
};

/// The master's side of a channel that carries the response.
struct Response
{
    const CData& valid;
    CData& ready;
    bool held = false;
    uint64_t payload = 0;

    /// @return Whether it is taken at the coming edge.
    bool Sample(uint64_t seen, bool asked)
    {
        Require(!valid || asked, "a response came before its request was taken");
        Require(!held || (valid && seen == payload), "a response changed before it was taken");
        held = valid;
        payload = seen;
        return valid && ready;
    }
};

/// @return Whether the device took the write.
bool
TryWrite(uint32_t offset, uint32_t value)
{
    Offer address{g_top->s_axi_awvalid, g_top->s_axi_awready};
    Offer data{g_top->s_axi_wvalid, g_top->s_axi_wready};
    Response response{g_top->s_axi_bvalid, g_top->s_axi_bready};
    for (unsigned waited = 0, taken = 0; !taken; ++waited)
    {
        Require(waited < PATIENCE, "a write got no response");
        g_top->s_axi_awaddr = (address.Drive() ? offset : lrand48()) & 0xfff;
        g_top->s_axi_wdata = data.Drive() ? value : mrand48();
        g_top->s_axi_wstrb = data.valid ? 0xf : 0;
        response.ready = Goes();
        Settle();
        taken = response.Sample(g_top->s_axi_bresp, address.done && data.done);
        address.Sample();
        data.Sample();
        Edge();
    }
    return response.payload == 0;
}

void
Write(void* /* context */, uint32_t offset, uint32_t value)
{
    Require(TryWrite(offset, value), "the device refused a write");
}

uint32_t
Read(void* /* context */, uint32_t offset)
{
    Offer address{g_top->s_axi_arvalid, g_top->s_axi_arready};
    Response response{g_top->s_axi_rvalid, g_top->s_axi_rready};
    for (unsigned waited = 0, taken = 0; !taken; ++waited)
    {
        Require(waited < PATIENCE, "a read got no response");
        g_top->s_axi_araddr = (address.Drive() ? offset : lrand48()) & 0xfff;
        response.ready = Goes();
        Settle();
        const uint64_t seen = uint64_t{g_top->s_axi_rresp} << 32 | g_top->s_axi_rdata;
        taken = response.Sample(seen, address.done);
        address.Sample();
        Edge();
    }
    Require(response.payload >> 32 == 0, "the device refused a read");
    return response.payload;
}

#if QTACCEL_IS_AGENT

constexpr unsigned QUIET_CYCLES = 200; ///< After the last answer, in which no other may come.

/// Reads a classic pcap file that has this machine's byte order.
std::vector<Frame>
ReadCapture(const std::string& path)
{
    FILE* file = std::fopen(path.c_str(), "rb");
    uint32_t words[6];
    Require(file && std::fread(words, 4, 6, file) == 6 && words[0] >> 16 == 0xa1b2,
            path + " is no pcap file");
    std::vector<Frame> frames;
    while (std::fread(words, 4, 4, file) == 4)
    {
        Require(words[2] > 0 && words[2] <= 65535, path + " has a frame of no possible length");
        Frame& frame = frames.emplace_back(words[2]);
        Require(std::fread(frame.data(), frame.size(), 1, file) == 1, path + " is cut short");
    }
    std::fclose(file);
    return frames;
}

/// A port of any width as bytes, the lowest first.
template <typename Port>
uint8_t*
BytesOf(Port& port)
{
    return reinterpret_cast<uint8_t*>(&port);
}

/// Offers the beat of @p frame that starts at @p at, with noise in the lanes past its end.
void
DriveBeat(const Frame& frame, size_t at)
{
    g_top->s_axis_tkeep = {};
    for (size_t lane = 0; lane < QTACCEL_BUS_BYTES; ++lane)
    {
        const bool filled = at + lane < frame.size();
        BytesOf(g_top->s_axis_tdata)[lane] = filled ? frame[at + lane] : lrand48();
        BytesOf(g_top->s_axis_tkeep)[lane / 8] |= filled << lane % 8;
    }
    g_top->s_axis_tlast = at + QTACCEL_BUS_BYTES >= frame.size();
}

Frame
SampleBeat()
{
    Frame beat;
    for (size_t lane = 0; g_top->m_axis_tvalid && lane < QTACCEL_BUS_BYTES; ++lane)
    {
        if (BytesOf(g_top->m_axis_tkeep)[lane / 8] >> lane % 8 & 1)
        {
            beat.push_back(BytesOf(g_top->m_axis_tdata)[lane]);
        }
    }
    return beat;
}

void
Exchange(const std::vector<Frame>& requests, const std::vector<Frame>& expected)
{
    const uint64_t start = g_cycles;
    uint64_t end = start;
    size_t sent = 0, at = 0, received = 0;
    Frame answer, held;
    for (unsigned idle = 0;
         sent < requests.size() || received < expected.size() || idle < QUIET_CYCLES;)
    {
        Require(++idle < PATIENCE, "answer " + std::to_string(received) + " did not come");
        if (!g_top->s_axis_tvalid && sent < requests.size() && Goes())
        {
            g_top->s_axis_tvalid = 1;
            DriveBeat(requests[sent], at);
        }
        // Long stalls too, which fill the queue of answers.
        g_top->m_axis_tready = Goes() && (g_stalls == 0 || g_cycles / 64 % 4 != 0);
        Settle();
        const Frame beat = SampleBeat();
        Require(held.empty() || beat == held, "a beat changed before it was taken");
        held = g_top->m_axis_tready ? Frame() : beat;
        if (g_top->m_axis_tvalid && g_top->m_axis_tready)
        {
            answer.insert(answer.end(), beat.begin(), beat.end());
            if (g_top->m_axis_tlast)
            {
                Require(received < expected.size() && answer == expected[received],
                        "answer " + std::to_string(received) + " is not the simulator's");
                ++received;
                answer.clear();
                end = g_cycles + 1;
                idle = 0;
            }
        }
        const bool taken = g_top->s_axis_tvalid && g_top->s_axis_tready;
        Edge();
        if (taken)
        {
            at = g_top->s_axis_tlast ? 0 : at + QTACCEL_BUS_BYTES;
            sent += g_top->s_axis_tlast;
            g_top->s_axis_tvalid = idle = 0;
        }
    }
    std::printf("PASS: %zu answers to %zu frames equal the simulator's, in %llu cycles\n",
                received,
                sent,
                static_cast<unsigned long long>(end - start));
}

#endif

/// Runs the command at @p words if it is one that only a simulation has. @return The words used.
int
RunOwnCommand(char** words)
{
    const std::string name = words[0];
    if (name == "stalls" && words[1])
    {
        g_stalls = std::atof(words[1]);
        Require(g_stalls >= 0 && g_stalls <= 0.99, "stalls: expected 0 to 0.99");
        return 2;
    }
    if (name == "refuses" && words[1] && words[2])
    {
        Require(!TryWrite(std::strtoul(words[1], nullptr, 0), std::strtoul(words[2], nullptr, 0)),
                std::string("the device took a write to ") + words[1]);
        return 3;
    }
#if QTACCEL_IS_AGENT
    if (name == "exchange" && words[1] && words[2])
    {
        Exchange(ReadCapture(words[1]), ReadCapture(words[2]));
        return 3;
    }
#endif
    return 0;
}

} // namespace

int
main(int argc, char** argv)
{
    if (argc < 2)
    {
        std::fprintf(stderr, "usage: %s COMMAND...\n%s%s", argv[0], qtaccel_usage, SIM_USAGE);
        return 2;
    }
    srand48(1);
    Vdevice top;
    g_top = &top;
    for (int cycle = 0; cycle < 16; ++cycle)
    {
        top.aresetn = 0;
        Settle();
        Edge();
    }
    top.aresetn = 1;
    const QtaccelDevice device = {nullptr, Read, Write};
    const char* fault = qtaccel_open(&device);
    fault = fault ? fault : qtaccel_stop(&device);
    Require(!fault, fault ? fault : "");
    for (int next = 1, used = 0; next < argc; next += used)
    {
        used = RunOwnCommand(argv + next);
        fault = used > 0 ? nullptr : qtaccel_command(&device, argv + next, &used);
        Require(!fault, std::string(argv[next]) + ": " + (fault ? fault : ""));
    }
    top.final();
}
