// SPDX-License-Identifier: GPL-2.0-only

#include "test-bmv2-run.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <cstring>

namespace ns3::innet
{
namespace
{

constexpr int NO_NAMESPACE = 77; ///< the status of run.sh
constexpr uint32_t PORTS = 4;
constexpr size_t FILE_HEADER_BYTES = 24;
constexpr size_t RECORD_HEADER_BYTES = 16;

std::string
Words(std::initializer_list<uint32_t> words)
{
    return {reinterpret_cast<const char*>(words.begin()), 4 * words.size()};
}

} // namespace

std::optional<Bmv2Run>
RunOnBmv2(const std::string& json,
          const std::string& commands,
          const std::vector<std::vector<uint8_t>>& packets)
{
    const auto bmv2 = FindOracle("simple_switch");
    const auto cli = FindOracle("simple_switch_CLI");
    if (!bmv2 || !cli)
    {
        return std::nullopt;
    }
    const TemporaryFolder folder;
    folder.Write("empty.pcap", Words({0xa1b2c3d4, 0x00040002, 0, 0, 65535, 1}));
    std::string records;
    for (const auto& packet : packets)
    {
        const auto size = static_cast<uint32_t>(packet.size());
        records += Words({0, 0, size, size}) + std::string(packet.begin(), packet.end());
    }
    folder.Write("records", records);
    folder.Write("commands", "set_queue_depth 1000000\n" + ReadTextFile(commands));

    ProcessOptions options;
    options.directory = folder.GetPath();
    const ProcessResult result =
        RunProcess({GetSourcePath("test/import/bmv2/run.sh"), *bmv2, *cli, json}, options);
    if (result.status == NO_NAMESPACE)
    {
        return std::nullopt;
    }
    if (result.status != 0)
    {
        throw CheckError("simple_switch did not run: " + result.out + result.err);
    }
    Bmv2Run run{{}, ParseReal(Trim(result.out))};
    for (uint32_t port = 0; port < PORTS; ++port)
    {
        const std::string file = ReadBinaryFile(folder.GetPath(Concat("p", port, "_out.pcap")));
        for (size_t at = FILE_HEADER_BYTES; at + RECORD_HEADER_BYTES <= file.size();)
        {
            uint32_t size = 0;
            std::memcpy(&size, &file[at + 8], sizeof size);
            const std::string bytes = file.substr(at + RECORD_HEADER_BYTES, size);
            run.departures.push_back({port, {bytes.begin(), bytes.end()}});
            at += RECORD_HEADER_BYTES + size;
        }
    }
    return run;
}

} // namespace ns3::innet
