// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_PACKETS_H
#define NESOI_PACKETS_H

#include "nesoi-deployment.h"

namespace ns3::innet::nesoi
{

using Bytes = std::vector<uint8_t>; ///< An Ethernet frame without its FCS, or a part of one

/// Outputs that came back in one packet.
struct Answer
{
    uint32_t number = 0;          ///< The sample's number on the wire
    size_t first = 0;             ///< The output neuron of the first value
    std::vector<uint16_t> values; ///< Activations
};

/// What a host must know of a deployment's packets. model.json passes it on.
struct WireLayout
{
    size_t sampleSource = 0;          ///< The `source` of a sample's first part
    size_t outputSource = 0;          ///< That of the first output, or of the packet with all
    std::vector<size_t> featureOrder; ///< Of the default header's features
};

/// @return the layout of the packets of @p deployment
WireLayout GetWireLayout(const NeuralNetwork& network, const Deployment& deployment);

/// The host's side of the wire format, which docs/scenarios/nesoi.md describes.
class PacketFormat
{
  public:
    /// Both must outlive this object.
    PacketFormat(const TrainedModel& model, const Deployment& deployment);

    /**
     * @param sample an index into the model's samples; InputError if no frame can hold its features
     * @param number rises from 1 with each sample that the switches are sent
     * @return the frames to send
     */
    std::vector<Bytes> Pack(size_t sample, uint32_t number) const;

    /// @return the outputs in a frame, if it has any
    std::optional<Answer> Unpack(const uint8_t* frame, size_t size) const;

  private:
    /// @return a frame that the program's parsers accept, with the sample's features in its fields
    Bytes MakeInnerFrame(size_t sample) const;

    const TrainedModel& m_model;       ///< The network and its samples
    const Deployment& m_deployment;    ///< The form, and the host
    std::vector<ParserState> m_states; ///< All parsers that any switch runs
    WireLayout m_layout;               ///< Sources, and the order of the inputs
};

/// @return model.json, which tells a host how to send samples and read the outputs
Document DescribeModel(const TrainedModel& model, const Deployment& deployment);

} // namespace ns3::innet::nesoi

#endif // NESOI_PACKETS_H
