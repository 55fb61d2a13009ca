// SPDX-License-Identifier: GPL-2.0-only

#ifndef CALIBRATE_PROBLEM_H
#define CALIBRATE_PROBLEM_H

#include "ns3/cli-registered.h"
#include "ns3/innet-document.h"

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace ns3::innet
{

class Flags;

/// A number of a profile that a fit may change.
struct FitCost
{
    std::string key;   ///< Its path, such as "cycles.divide".
    double low{0};     ///< The least that is physically plausible; above 0.
    double high{0};    ///< The most.
    bool whole{false}; ///< Whether the model takes whole numbers only.
};

/// One measured figure.
struct FitPoint
{
    std::string label;  ///< What was measured, with its unit.
    double measured{0}; ///< Above 0, since errors are relative.
    /// The settings that it was measured at, by column. --leave-out groups points by these.
    std::map<std::string, std::string> settings;
};

/// Measurements, the costs that are to explain them, and the model that leads from one to the
/// other.
struct FitProblem
{
    std::vector<FitCost> costs;   ///< Physical costs: never one for each configuration.
    std::vector<FitPoint> points; ///< The measurements.
    /// Keys of the profile that the measurements state outright, with their values.
    std::vector<Document::Member> given;
    /// Simulates every point, in order, on a device with this profile.
    std::function<std::vector<double>(const Document& profile)> predict;
    /// If set, it gives the costs for the points that are marked, in place of the general fit. It
    /// must leave alone those that the points say nothing about.
    std::function<std::vector<Document::Member>(const Document& profile,
                                                const std::vector<bool>& used)>
        fit;
    std::vector<std::string> notes; ///< What was assumed, or left out.
};

/// Reads measurements from any number of files, with the help of some flags.
struct FitReader
{
    std::vector<std::string> flags; ///< Their names.
    /// Call it once they are parsed.
    std::function<FitProblem(const Document& profile, const std::vector<std::string>& paths)> read;
};

/// How `innet calibrate` fits profiles of one kind. See Registered.
struct Calibration
{
    std::string kind;    ///< The profile's kind.
    std::string columns; ///< What its CSV holds, for --help.
    /// Reads the measurements. The path is empty if the user gave none.
    FitProblem (*read)(const Document& profile, const std::string& csvPath);
    /// In place of `read`: declares flags of its own.
    FitReader (*declare)(Flags& flags) = nullptr;
    /// If set, it gives the built-in profile for a file with this text, or "" if it is not its own.
    std::string (*suggest)(const std::string& text) = nullptr;
};

} // namespace ns3::innet

#endif // CALIBRATE_PROBLEM_H
