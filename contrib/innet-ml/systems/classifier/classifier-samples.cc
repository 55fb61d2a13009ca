// SPDX-License-Identifier: GPL-2.0-only
#include "classifier-samples.h"

#include "ns3/classifier-flow-table.h"
#include "ns3/innet-error.h"
#include "ns3/net-framing.h"
#include "ns3/net-headers.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace ns3::innet::classifier
{
namespace
{

/// @return by feature, a value that its field must hold for the trees to treat all above it alike
std::vector<double>
FindAskedTops(const ml::Model& model)
{
    std::vector<double> tops(model.features);
    for (const ml::Tree& tree : model.trees)
    {
        for (const auto& [question, yes, no, scores] : tree)
        {
            if (!scores.empty())
            {
                continue;
            }
            const ml::Column& column = model.columns[question.column];
            const auto answer = [&, &question = question](double value) {
                return question.Holds(column.Compute(value));
            };
            // A field that is full must not pass for a category, nor hide one above it.
            double category = question.mode >= ml::Question::EQUAL ? question.threshold : 0;
            for (const ml::Preparation& step : column.steps)
            {
                category =
                    step.members.empty() ? category : std::max(category, step.members.back());
            }
            for (const double top : {UINT8_MAX, UINT16_MAX})
            {
                if (answer(top) != answer(UINT32_MAX) || category >= top)
                {
                    tops[column.feature] = std::max(tops[column.feature], top + 1);
                }
            }
        }
    }
    return tops;
}

/// @return a number from -1 to 1, alike with every standard library
double
DrawSigned(std::mt19937_64& random)
{
    return std::ldexp(static_cast<double>(random() >> 11), -52) - 1;
}

/// @param size from 0 to 1: how far out the whole sample lies
double
DrawFeature(const ml::Scale& scale, const Feature* feature, double size, std::mt19937_64& random)
{
    if (feature != nullptr && feature->source == Feature::UDP)
    {
        return 0; // the sample must be that of one packet
    }
    if (feature != nullptr && feature == FindFeature("protocol"))
    {
        return IP_PROTOCOL_TCP;
    }
    const Encoding field{feature != nullptr ? feature->width : 16};
    const double spread = DrawSigned(random);
    if (scale.unit == 0)
    {
        return field.Encode(std::abs(spread) * std::exp2(size * field.width));
    }
    // From half a unit to 16, since features have long tails.
    const double value = scale.zero + scale.unit * spread * std::exp2(5 * size * size - 1);
    return feature != nullptr ? field.Encode(value) : value;
}

} // namespace

std::vector<Encoding>
ChooseEncodings(const ml::Model& model, const std::vector<const Rows*>& sets)
{
    const std::vector<double> asked = FindAskedTops(model);
    std::vector<Encoding> encodings;
    for (size_t i = 0; i < model.features; ++i)
    {
        double least = HUGE_VAL;
        double most = asked[i] > 0 ? asked[i] : -HUGE_VAL;
        bool whole = true;
        for (const Rows* rows : sets)
        {
            for (const std::vector<double>& row : *rows)
            {
                least = std::min(least, row[i]);
                most = std::max(most, row[i]);
                whole = whole && row[i] == std::floor(row[i]);
            }
        }
        const double span = most > least ? most - least : std::max(std::abs(most), 1.0);
        if (whole && least >= 0 && least <= most && most <= UINT32_MAX)
        {
            encodings.push_back({most > UINT16_MAX ? 32U : (most > UINT8_MAX ? 16U : 8U)});
        }
        else
        {
            encodings.push_back(model.layers.empty()
                                    ? Encoding{32, true}
                                    : Encoding{16, false, least - span / 2, 2 * span / UINT16_MAX});
        }
    }
    return encodings;
}

Rows
SampleCapture(CaptureStream& capture, const Features& features, const FlowSettings& flows)
{
    Rows rows;
    FlowTable table(flows);
    std::mt19937_64 random(capture.GetSize());
    uint64_t seen = 0;
    for (auto packet = capture.Next(); packet.frame; packet = capture.Next())
    {
        packet.frame.Resize(std::max(packet.frame.Size(), MIN_FRAME_BYTES));
        const auto headers = PacketHeaders::Read(packet.frame.Data());
        const FlowTable::Flow* flow =
            headers && flows.packets > 0 ? &table.Add(*headers, packet.time) : nullptr;
        if (!headers || (flow != nullptr && flow->packets != flows.packets))
        {
            continue;
        }
        // Reservoir sampling: attacks often begin late in a capture.
        const uint64_t place = ++seen <= MAX_CALIBRATION ? seen - 1 : random() % seen;
        if (place < MAX_CALIBRATION)
        {
            rows.resize(std::max<size_t>(rows.size(), place + 1));
            rows[place] =
                ReadFeatures(features, *headers, flow != nullptr ? flow->values.get() : nullptr);
        }
    }
    capture.Rewind();
    return rows;
}

void
RequireSavedHeaders(const std::string& path, Features features, const FlowSettings& flows)
{
    for (const Feature*& feature : features)
    {
        const bool countsFlag = feature->source == Feature::FLOW && feature->place >= FLAG_COUNTS;
        feature = countsFlag ? FindFeature("tcp_flags") : feature;
    }
    features.push_back(FindFeature("dst_ip"));
    features.insert(features.end(), flows.packets > 0 ? 1 : 0, FindFeature("dst_port"));
    CaptureReader reader(path);
    while (const SavedPacket* packet = reader.Next())
    {
        if (packet->saved == packet->length || packet->saved >= MIN_FRAME_BYTES)
        {
            continue;
        }
        // What was not saved must change nothing, whether it was zeros or ones.
        Frame frame = packet->MakeFrame();
        const uint32_t end = frame.Size() - (packet->length - packet->saved);
        frame.Resize(MIN_FRAME_BYTES);
        const auto zeros = PacketHeaders::Read(frame.Data());
        std::fill(frame.Data() + std::min(end, MIN_FRAME_BYTES),
                  frame.Data() + MIN_FRAME_BYTES,
                  0xff);
        const auto ones = PacketHeaders::Read(frame.Data());
        for (const Feature* feature : features)
        {
            if (zeros && ones && feature->source != Feature::FLOW &&
                zeros->Get(*feature) != ones->Get(*feature))
            {
                throw InputError(path,
                                 0,
                                 Concat("packet ",
                                        reader.GetCount(),
                                        ": only ",
                                        packet->saved,
                                        " bytes were saved, without ",
                                        feature->name,
                                        ", which the switch reads; capture whole headers, or "
                                        "choose other --features"));
            }
        }
    }
}

ml::Samples
DrawSamples(const ml::Model& model, const Features& features, uint64_t seed)
{
    constexpr size_t RANDOM_ROWS = 2000;
    std::mt19937_64 random(seed);
    ml::Samples samples;
    samples.source = "random samples";
    samples.lines.resize(RANDOM_ROWS);
    while (samples.rows.size() < RANDOM_ROWS)
    {
        const double size = std::abs(DrawSigned(random));
        std::vector<double>& row = samples.rows.emplace_back();
        for (size_t i = 0; i < model.features; ++i)
        {
            row.push_back(DrawFeature(model.scales.empty() ? ml::Scale() : model.scales[i],
                                      features.empty() ? nullptr : features[i],
                                      size,
                                      random));
        }
    }
    return samples;
}

} // namespace ns3::innet::classifier
