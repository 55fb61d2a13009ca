// SPDX-License-Identifier: GPL-2.0-only

#include "p4-export-support.h"

#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <stdexcept>

namespace ns3::innet
{
namespace
{

constexpr size_t PCAP_HEADER_BYTES = 24;
constexpr size_t PCAP_RECORD_BYTES = 16;

// The switch reads no file until all have a packet or have ended, so a pipe on one more port holds
// the packets back until the entries are loaded.
constexpr const char* BMV2_SCRIPT = R"(
switch=$1 cli=$2 json=$3 commands=$4 bytes=$5
shift 5
ip link set lo up || exit 1
mkfifo gate_in.pcap
timeout 200 "$switch" --use-files 0 -i 510@gate "$@" "$json" >switch.log 2>&1 &
pid=$!
trap 'kill $pid' EXIT
exec 3<>gate_in.pcap
cat empty.pcap >&3
for _ in $(seq 100); do
    echo 'set_queue_depth 1000000' | "$cli" --thrift-ip 127.0.0.1 3>&- 2>&1 | grep -q RuntimeCmd && break
    kill -0 $pid || exit 1
    sleep 0.2
done
"$cli" --thrift-ip 127.0.0.1 <"$commands" 3>&-
exec 3>&-
for _ in $(seq 300); do
    (($(cat p*_out.pcap | wc -c) >= bytes)) && break
    sleep 0.1
done
sleep 0.5
)";

void
AppendWords(std::string& file, std::initializer_list<uint32_t> words)
{
    for (const uint32_t word : words)
    {
        file.append(reinterpret_cast<const char*>(&word), sizeof word);
    }
}

std::string
MakePcap(const Packets& packets, uint32_t port)
{
    std::string file;
    AppendWords(file, {0xa1b2c3d4, 0x00040002, 0, 0, 65535, 1});
    for (uint32_t i = 0; i < packets.size(); ++i)
    {
        if (packets[i].port == port)
        {
            const auto size = static_cast<uint32_t>(packets[i].bytes.size());
            AppendWords(file, {1, i, size, size});
            file.append(packets[i].bytes.begin(), packets[i].bytes.end());
        }
    }
    return file;
}

} // namespace

PacketsByPort
Sorted(PacketsByPort packets)
{
    for (auto& [port, frames] : packets)
    {
        std::sort(frames.begin(), frames.end());
    }
    return packets;
}

std::string
ToHex(const Bytes& bytes)
{
    return Concat(bytes.size(),
                  " bytes ",
                  pisa::Value::FromBytes(bytes.data(), bytes.size()).ToHex());
}

PacketsByPort
RunEngine(const ExportCase& test)
{
    pisa::Engine engine(test.program, test.pipes);
    engine.Load(test.entries);
    PacketsByPort sent;
    for (const auto& [port, bytes] : test.packets)
    {
        for (const pisa::Departure& departure : engine.Process(bytes, port))
        {
            sent[departure.port].push_back(departure.bytes);
        }
    }
    return sent;
}

std::vector<std::pair<uint64_t, Bytes>>
ReadPcap(const std::string& path)
{
    const std::string file = ReadBinaryFile(path);
    std::vector<std::pair<uint64_t, Bytes>> frames;
    for (size_t at = PCAP_HEADER_BYTES; at + PCAP_RECORD_BYTES <= file.size();)
    {
        std::array<uint32_t, 4> record{};
        std::memcpy(record.data(), &file[at], PCAP_RECORD_BYTES);
        const std::string bytes = file.substr(at + PCAP_RECORD_BYTES, record[2]);
        frames.emplace_back(uint64_t{record[0]} << 32 | record[1],
                            Bytes(bytes.begin(), bytes.end()));
        at += PCAP_RECORD_BYTES + record[2];
    }
    return frames;
}

std::string
CompileForBmv2(const std::string& source)
{
    std::string json = source + ".json";
    const ProcessResult result = RunProcess({FindOracle("p4c-bm2-ss").value(), source, "-o", json});
    if (result.status != 0)
    {
        throw std::runtime_error(result.err + ReadTextFile(source).substr(0, 20000));
    }
    return json;
}

std::optional<std::string>
WhyNoBmv2()
{
    for (const char* tool : {"p4c-bm2-ss", "simple_switch", "simple_switch_CLI", "unshare", "ip"})
    {
        if (!FindOracle(tool))
        {
            return Concat(tool, " is not on PATH or in INNET_ORACLES");
        }
    }
    if (RunProcess({"unshare", "-rn", "true"}).status != 0)
    {
        return "there is no network namespace to keep BMv2's control port private";
    }
    return std::nullopt;
}

PacketsByPort
RunBmv2(const std::string& json,
        const std::string& commands,
        const Packets& packets,
        const PacketsByPort& expected)
{
    std::set<uint32_t> ports;
    for (const pisa::Departure& packet : packets)
    {
        ports.insert(packet.port);
    }
    size_t bytes = 0;
    for (const auto& [port, frames] : expected)
    {
        ports.insert(port);
        for (const Bytes& frame : frames)
        {
            bytes += PCAP_RECORD_BYTES + frame.size();
        }
        bytes += PCAP_HEADER_BYTES;
    }
    const TemporaryFolder folder;
    folder.Write("empty.pcap", MakePcap({}, 0));
    std::vector<std::string> words = {"unshare",
                                      "-rn",
                                      "bash",
                                      "-c",
                                      BMV2_SCRIPT,
                                      "bmv2",
                                      *FindOracle("simple_switch"),
                                      *FindOracle("simple_switch_CLI"),
                                      json,
                                      commands,
                                      std::to_string(bytes)};
    for (const uint32_t port : ports)
    {
        folder.Write(Concat("p", port, "_in.pcap"), MakePcap(packets, port));
        words.insert(words.end(), {"-i", Concat(port, "@p", port)});
    }
    ProcessOptions options;
    options.directory = folder.GetPath();
    const ProcessResult result = RunProcess(words, options);
    const std::string said = result.out + result.err;
    if (result.status != 0 || said.find("Error") != std::string::npos ||
        said.find("Invalid") != std::string::npos)
    {
        throw std::runtime_error(said + ReadTextFile(folder.GetPath("switch.log")));
    }
    PacketsByPort sent;
    for (const uint32_t port : ports)
    {
        for (auto& [time, frame] : ReadPcap(folder.GetPath(Concat("p", port, "_out.pcap"))))
        {
            sent[port].push_back(std::move(frame));
        }
    }
    return sent;
}

std::string
Compare(const PacketsByPort& expected, const PacketsByPort& actual)
{
    for (const auto& [port, frames] : expected)
    {
        const auto found = actual.find(port);
        const std::vector<Bytes> others =
            found == actual.end() ? std::vector<Bytes>() : found->second;
        for (size_t i = 0; i < std::min(frames.size(), others.size()); ++i)
        {
            if (frames[i] != others[i])
            {
                return Concat("port ",
                              port,
                              ", packet ",
                              i,
                              ":\n",
                              ToHex(frames[i]),
                              " but\n",
                              ToHex(others[i]));
            }
        }
        if (frames.size() != others.size())
        {
            return Concat("port ", port, ": ", frames.size(), " packets but ", others.size());
        }
    }
    return expected.size() == actual.size() ? "" : "packets on other ports";
}

} // namespace ns3::innet
