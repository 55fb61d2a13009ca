// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_CLASSIFIER_FEATURES_H
#define INNET_CLASSIFIER_FEATURES_H

#include "ns3/innet-quantity.h"

#include <array>
#include <optional>
#include <string>
#include <vector>

/// @file
/// What a switch can tell a model about a packet or its flow, and the same in plain code.

namespace ns3::innet::classifier
{

constexpr unsigned GAP_TICK_BITS = 10; ///< Gaps count 2^10 ns, as a chip cannot divide its clock
constexpr unsigned AGE_TICK_BITS = 16; ///< A flow's idle time counts 2^16 ns
constexpr uint16_t ETHER_TYPE_VLAN = 0x8100; ///< IEEE 802.1Q

/// What is kept for a flow, over its packets so far.
enum FlowValue : uint8_t
{
    FLOW_PACKETS,
    FLOW_BYTES,
    MIN_LENGTH,
    MAX_LENGTH,
    DURATION,
    LAST_GAP,
    MIN_GAP,
    MAX_GAP,
    FLAG_COUNTS, ///< The first of eight: the packets with each TCP flag, from FIN to CWR
    FLOW_VALUES = FLAG_COUNTS + 8
};

using FlowValues = std::array<uint32_t, FLOW_VALUES>; ///< By FlowValue

/// A feature that the switch can compute.
struct Feature
{
    /// Where it comes from. A packet without that header has 0.
    enum Source : uint8_t
    {
        IPV4,
        PORTS, ///< Of TCP or UDP
        TCP,
        UDP,
        FLOW
    };

    const char* name;    ///< Its column in features.csv
    Source source;       ///< Where it comes from
    const char* field;   ///< Its name in the program's header
    unsigned place;      ///< Its first bit in that header, or its FlowValue
    unsigned width;      ///< In bits
    const char* aliases; ///< Other names, with blanks between them

    /// @return its name and its aliases
    std::vector<std::string> ListNames() const;
};

using Features = std::vector<const Feature*>; ///< In the order of a model's inputs

/// @return the feature called @p name, in any letter case and with any punctuation; or null
const Feature* FindFeature(const std::string& name);

/// @return the name of each feature
std::vector<std::string> ListFeatureNames();

/// @return the columns of features.csv, unless others are asked for
Features GetDefaultFeatures();

/// How flows are kept.
struct FlowSettings
{
    uint32_t packets = 0;    ///< A flow is classified at this packet; with 0, each packet is
    uint32_t slots = 0;      ///< A power of two
    Picoseconds timeout = 0; ///< A flow ends when it has been idle for so long

    /// @return the timeout in ticks, rounded up
    uint32_t GetTimeoutTicks() const;
};

/// A five-tuple. The two directions of a connection are two flows.
struct FlowKey
{
    uint32_t source = 0;          ///< IPv4 address
    uint32_t destination = 0;     ///< Likewise
    uint16_t sourcePort = 0;      ///< 0 without TCP or UDP
    uint16_t destinationPort = 0; ///< Likewise
    uint8_t protocol = 0;         ///< Of IPv4

    /// @return the flow in the other direction
    FlowKey Reverse() const;

    /// @return whether both are the same flow
    bool operator==(const FlowKey& other) const;

    /// For hash tables.
    struct Hash
    {
        /// @return a hash of @p key
        size_t operator()(const FlowKey& key) const noexcept;
    };
};

/// The headers of a packet that a switch classifies: IPv4 with no options, after at most one VLAN
/// tag.
class PacketHeaders
{
  public:
    /// @return those of a frame of at least 60 bytes, if it is such a packet
    static std::optional<PacketHeaders> Read(const uint8_t* frame);

    /// @return a frame whose @p features, of which none is a flow's, are @p values, if there is one
    static std::optional<std::vector<uint8_t>> Write(const Features& features,
                                                     const std::vector<double>& values);

    /// @return @p feature, which is not a flow's
    uint32_t Get(const Feature& feature) const;

    /// @return the packet's flow
    FlowKey GetFlow() const;

    /// Counts the packet in @p values, @p gap ticks after the one before.
    void AddTo(FlowValues& values, uint32_t gap) const;

  private:
    /// @return whether the packet has the header @p source
    bool Has(Feature::Source source) const;

    std::array<uint8_t, 40> m_bytes{}; ///< IPv4, and as much as TCP's header takes
};

} // namespace ns3::innet::classifier

#endif // INNET_CLASSIFIER_FEATURES_H
