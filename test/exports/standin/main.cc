// SPDX-License-Identifier: GPL-2.0-only

// Stands in for BMv2's simple_switch in bmv2_network.py, with our engine on real interfaces. It
// takes -i PORT@INTERFACE, --thrift-port and P4 source; its "Thrift" port takes the commands' text.

#include "ns3/innet-error.h"
#include "ns3/innet-output-file.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-engine.h"
#include "ns3/pisa-entries-file.h"
#include "ns3/pisa-import.h"

#include <algorithm>
#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <poll.h>
#include <unistd.h>

using namespace ns3::innet;

namespace
{

template <typename Address>
int
Bind(int domain, int type, const Address& address)
{
    const int bound = socket(domain, type, 0);
    if (bind(bound, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    {
        throw InputError("a socket cannot be bound");
    }
    return bound;
}

int
OpenInterface(const std::string& name)
{
    sockaddr_ll address{};
    address.sll_family = AF_PACKET;
    address.sll_protocol = htons(ETH_P_ALL);
    address.sll_ifindex = static_cast<int>(if_nametoindex(name.c_str()));
    if (address.sll_ifindex == 0)
    {
        throw InputError("there is no interface " + name);
    }
    return Bind(AF_PACKET, SOCK_RAW, address);
}

/// Loads what the first connection that is not a mere probe sends.
void
AwaitEntries(pisa::Engine& engine, uint16_t port)
{
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    const int listener = Bind(AF_INET, SOCK_STREAM, address);
    listen(listener, 4);
    std::string text;
    while (text.empty())
    {
        const int connection = accept(listener, nullptr, nullptr);
        char buffer[4096];
        for (ssize_t size = 0; (size = read(connection, buffer, sizeof buffer)) > 0;)
        {
            text.append(buffer, size);
        }
        close(connection);
    }
    const TemporaryFolder folder;
    engine.Load(pisa::ReadEntriesFile(folder.Write("commands.txt", text), *engine.GetProgram()));
}

void
Serve(const std::vector<std::string>& words)
{
    std::vector<pollfd> sockets;
    std::vector<uint32_t> ports;
    for (size_t i = 0; i + 1 < words.size(); ++i)
    {
        if (words[i] == "-i")
        {
            ports.push_back(std::stoi(words[i + 1]));
            sockets.push_back({OpenInterface(Split(words[i + 1], '@').at(1)), POLLIN, 0});
        }
    }
    // The source comes under the name of p4c's JSON.
    const std::string source = ReadTextFile(*(std::find(words.begin(), words.end(), "--") - 1));
    pisa::Engine engine(pisa::LoadP4Program(TemporaryFolder().Write("program.p4", source)));
    AwaitEntries(engine, std::stoi(*(std::find(words.begin(), words.end(), "--thrift-port") + 1)));
    while (poll(sockets.data(), sockets.size(), -1) >= 0)
    {
        for (size_t in = 0; in < sockets.size(); ++in)
        {
            std::vector<uint8_t> frame(ETH_FRAME_LEN);
            const ssize_t size = recv(sockets[in].fd, frame.data(), frame.size(), MSG_DONTWAIT);
            if (size <= 0)
            {
                continue;
            }
            frame.resize(size);
            for (const pisa::Departure& out : engine.Process(frame, ports[in]))
            {
                const auto port = std::find(ports.begin(), ports.end(), out.port);
                if (port != ports.end())
                {
                    send(sockets[port - ports.begin()].fd, out.bytes.data(), out.bytes.size(), 0);
                }
            }
        }
    }
}

} // namespace

int
main(int argc, char** argv)
{
    return RunMain([&] {
        if (argc > 2)
        {
            Serve({argv + 1, argv + argc});
        }
        return EXIT_DONE;
    });
}
