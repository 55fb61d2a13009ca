// SPDX-License-Identifier: GPL-2.0-only
// Adds to the export of a classifying switch what its hosts and its controller must know.

#include "ns3/cli-registered.h"
#include "ns3/innet-text.h"
#include "ns3/p4-export.h"

namespace ns3::innet
{
namespace
{

std::string
WriteClassifierNotes(const Document& design, const std::string& /* target */, OutputFolder& folder)
{
    const Document& model = design.At("classifier");
    model.RequireFormat(1);
    folder.Write("model.json", model.ToJson());
    std::string text = "## The classifier\n\n";
    text += model.GetItems("classes").empty()
                ? "`model.json` lists the features, and the digest `features` reports them. Its "
                  "words `counts0`\n"
                  "and on hold the counts of TCP's flags, from FIN upwards, in 4 bits each (8 if a "
                  "flow is measured\n"
                  "at packet 16 or later); if a top byte is left, it counts the packets.\n"
                : "`model.json` lists the features in the model's order, and the classes from 0 "
                  "with what\n"
                  "becomes of their packets. The digest `verdict` reports a five-tuple and its "
                  "class.\n";
    text += "Put your own routes into the table `routes`; frames that are not IPv4 or ARP follow "
            "`patches`.\n";
    if (const Document* port = model.Find("udp_port"))
    {
        text += Concat("\nA sample is a UDP datagram to port ",
                       port->AsUnsigned(),
                       ". It holds a byte that the switch sets to the class,\n"
                       "and then each feature that is `used`, in network order: a `float`, or an "
                       "`unsigned` number\n"
                       "that stands for `base + number * step`. Send a value beyond that range as "
                       "the nearest one in it.\n");
    }
    if (model.Has("flow_slots"))
    {
        text +=
            "\nEach pipe has its own registers, so all packets of a flow must enter by one pipe.\n";
    }
    return text;
}

const Registered<P4ExportAddition> CLASSIFIER_NOTES({{"classifier", WriteClassifierNotes}});

} // namespace
} // namespace ns3::innet
