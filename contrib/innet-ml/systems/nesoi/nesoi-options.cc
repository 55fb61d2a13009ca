// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-options.h"

#include "ns3/innet-flags.h"

namespace ns3::innet::nesoi
{

void
Options::AddFlags(Flags& flags)
{
    flags.Add("network", "The network to use, if the program has several", network);
    flags.AddInput("weights",
                   "Trained weights, as ONNX or JSON; if none, a run takes random ones",
                   weights);
    flags.AddInput("samples",
                   "CSV file of features and an optional label; random ones if none",
                   samples);
    flags.AddInput("calibration",
                   "CSV file to choose the scales from, if not the samples",
                   calibration);
    flags.Add("bits", "Width of an activation", precision.bits).Range(2, 16);
    flags.Add("table-bits", "Width of the index of an activation table", precision.tableBits)
        .Range(2, 16);
    flags.AddInput("topology",
                   "A topology file, a shape such as fat-tree:4, or auto to make one",
                   topology);
    flags.AddInput("assignment", "JSON file that gives each neuron a switch", assignment);
    flags
        .Add("neurons-per-switch",
             "The most on one switch, or auto for several where they fit",
             neuronsPerSwitch)
        .AtLeast(1);
    flags.AddInput(
        "target",
        "bmv2, tofino, tofino2, npl or a profile; auto is bmv2 for a NESOI source, else tofino",
        target);
    flags.AddChoice(
        "sums",
        "Where running sums are kept",
        sums,
        {{"auto", SumsIn::AUTO}, {"registers", SumsIn::REGISTERS}, {"packet", SumsIn::PACKET}});
    flags.Add("slots", "Samples in flight, a power of two", slots).Range(1, 4096);
    flags.AddInput("resources", "Folder of templates, placeholders and parser depths", resources);
}

} // namespace ns3::innet::nesoi
