// SPDX-License-Identifier: GPL-2.0-only

#include "switchml-options.h"

#include <cmath>
#include <cstdlib>
#include <sstream>
#include <stdexcept>

namespace ns3::innet
{

const char* const SwitchMlSocketOptions::HELP =
    "  --rank=0            this worker's place in its job\n"
    "  --job=0             its job's number\n"
    "  --switch=127.0.0.1  the switch's IPv4 address\n"
    "  --switch-port=N     its UDP port, if not SwitchML's\n"
    "  --bind=ADDRESS      this worker's address; on loopback it is 127.0.1.1 plus the rank\n"
    "  --port=N            its UDP port, the same for all of a job; by default 4000 plus the job\n"
    "  --interface=NAME    send raw Ethernet frames there, in place of UDP\n"
    "  --timeout-ms=10     the wait before the first resend\n"
    "  --patience-s=60     the wait for one packet after which it gives up\n"
    "  --window=N          the most packets in flight, for a slow switch; by default, one a slot\n"
    "  --loss=0            drop this share of its packets, each way\n"
    "  --reorder=0         hold this share back until later ones have passed\n";

double
ReadOptionNumber(const std::string& assignment, double least, double most, bool whole)
{
    std::istringstream text(assignment.substr(assignment.find('=') + 1));
    text.imbue(std::locale::classic());
    double number = 0;
    if (!(text >> number) || !text.eof() || number < least || number > most ||
        (whole && number != std::floor(number)))
    {
        std::ostringstream message;
        message << assignment << ": expected a " << (whole ? "whole " : "") << "number from "
                << least << " to " << most;
        throw std::invalid_argument(message.str());
    }
    return number;
}

void
SwitchMlSocketOptions::Set(const std::string& assignment)
{
    const std::size_t equals = assignment.find('=');
    const std::string name = equals == std::string::npos ? "" : assignment.substr(0, equals);
    const auto whole = [&] {
        return static_cast<uint32_t>(ReadOptionNumber(assignment, 0, UINT16_MAX, true));
    };
    const auto time = [&](Picoseconds unit) {
        return std::llround(ReadOptionNumber(assignment, 0.01, 1e5, false) * unit);
    };
    if (name == "rank" || name == "job" || name == "switch-port")
    {
        (name == "rank" ? rank : name == "job" ? job : switchPort) = whole();
    }
    else if (name == "window")
    {
        window = static_cast<uint32_t>(ReadOptionNumber(assignment, 1, UINT16_MAX, true));
    }
    else if (name == "port")
    {
        port = whole();
    }
    else if (name == "switch" || name == "bind" || name == "interface")
    {
        (name == "switch" ? switchIp
         : name == "bind" ? bind
                          : interface) = assignment.substr(equals + 1);
    }
    else if (name == "timeout-ms")
    {
        timeout = time(MILLISECOND);
    }
    else if (name == "patience-s")
    {
        patience = time(SECOND);
    }
    else if (name == "loss" || name == "reorder")
    {
        (name == "loss" ? loss : reorder) = ReadOptionNumber(assignment, 0, 1, false);
    }
    else
    {
        throw std::invalid_argument(assignment + ": no such option, or it lacks its =value");
    }
}

void
SwitchMlSocketOptions::ReadEnvironment()
{
    const char* variable = std::getenv("SWITCHML_OPTIONS");
    std::istringstream words(variable == nullptr ? "" : variable);
    for (std::string word; words >> word;)
    {
        Set(word);
    }
}

} // namespace ns3::innet
