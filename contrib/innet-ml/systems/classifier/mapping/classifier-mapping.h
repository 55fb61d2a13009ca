// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_CLASSIFIER_MAPPING_H
#define INNET_CLASSIFIER_MAPPING_H

#include "ns3/ml-model.h"

#include <optional>

/// @file
/// A model as tables and sums of whole numbers, with no notion of a switch.

namespace ns3::innet::classifier
{

using Rows = std::vector<std::vector<double>>; ///< Samples, each with a value for each feature

/// How a field of a packet holds a feature.
struct Encoding
{
    unsigned width = 16; ///< In bits, at most 32
    bool isFloat =
        false;       ///< Whether it is IEEE 754's single; else it stands for base + field * step
    double base = 0; ///< What 0 stands for
    double step = 1; ///< What each further unit adds

    /// @return the largest field
    uint32_t GetTop() const;

    /// @return the field that is nearest to @p value
    uint32_t Encode(double value) const;

    /// @return what @p field stands for
    double Decode(uint32_t field) const;
};

/// A number in the pipeline: a feature, a code that one table writes, or a sum over several tables.
struct Signal
{
    std::string name;   ///< Unique
    unsigned width = 0; ///< In bits, at most 32
    bool isSum = false; ///< If so it is offset: 0 is held as half of its range
};

/// One table. Every key has a row, and the longest prefix wins.
struct Lookup
{
    /// How keys are compared.
    enum Kind : uint8_t
    {
        EXACT,
        PREFIX,
        TERNARY
    };

    /// Some bits of a signal.
    struct Key
    {
        size_t signal = 0;  ///< Index into Mapping::signals
        unsigned low = 0;   ///< The lowest
        unsigned width = 0; ///< How many
    };

    /// What a row wants of one key.
    struct Pattern
    {
        uint32_t value = 0; ///< The bits
        uint32_t mask = 0;  ///< Those that are compared
    };

    /// One entry.
    struct Row
    {
        std::vector<Pattern> patterns; ///< One for each key
        std::vector<double> values;    ///< One for each output; whole, once the sums are scaled
    };

    std::string name;              ///< Unique
    Kind kind = EXACT;             ///< For all keys
    std::vector<Key> keys;         ///< With none, it has one row
    std::vector<size_t> outputs{}; ///< The signals that it sets, or adds to
    std::vector<Row> rows{};       ///< Its entries
};

using Layer = std::vector<Lookup>; ///< Tables that read none of each other's outputs

/// How the last layer's outputs give the class.
enum class Decision : uint8_t
{
    DIRECT, ///< Its one output is the class
    SIGNS,  ///< For each two classes, a sum is the first one's score less the other's
    MAXIMUM ///< A sum for each class is its score, above a number that falls with the class
};

/// The tables of one model.
struct Mapping
{
    std::string form;                     ///< In words
    std::vector<Signal> signals;          ///< The features first
    std::vector<Layer> layers;            ///< In order
    size_t classes = 0;                   ///< Of the model
    Decision decision = Decision::DIRECT; ///< What `scores` are
    std::vector<size_t> scores;           ///< Signals
    double tolerance = 0;                 ///< Of trees: scores that are closer may be confused

    /// @return whether some table reads @p signal
    bool Reads(size_t signal) const;

    /// @return how many keys Decide() takes, from 0
    size_t CountOutcomes() const;

    /// @return the class for @p key: the top bit of each of `scores`, or the low bits of the
    /// largest
    size_t Decide(uint32_t key) const;
};

/// How trees are laid out.
struct TreePlan
{
    size_t tableLeaves = 1; ///< Trees are joined into one table while that has at most so many rows
    size_t sharedBits = 0;  ///< Tables share their codes while those have at most so many bits
    unsigned sumBits = 32;  ///< Of a score
    size_t pieceLeaves = SIZE_MAX; ///< A table with more rows is cut into pieces, which are added
};

/// How dense layers are laid out.
struct DensePlan
{
    bool byBytes = true; ///< Whether each byte of a feature has a table; else the feature has steps
    size_t steps = 4096; ///< Rows of a table of steps, as each hidden neuron has
    unsigned sumBits = 32; ///< Of a sum
};

/// The most bits of code that trees may have in all, whatever the target.
constexpr size_t MAX_CODE_BITS = 16384;

/// So many narrow codes take 8 bits of the header vector each, and the others 16.
constexpr size_t BYTE_CODES = 24;

/// The most numbers that the tables of a model may hold.
constexpr size_t MAX_TABLE_VALUES = 1 << 23;

/**
 * Maps trees by encoding: a table for each feature answers all questions about it, a bit each, and
 * a table for each tree finds the leaf by those bits.
 * @param codeBits the most that the codes may have
 * @return nothing if the codes or the tables would be too large
 */
std::optional<Mapping> MapTrees(const ml::Model& model,
                                const std::vector<Encoding>& features,
                                const TreePlan& plan,
                                size_t codeBits = MAX_CODE_BITS);

/**
 * Maps dense layers to sums of look-ups: a table for each input holds its share of every sum.
 * @param samples say where the sums must be fine
 * @return nothing if the tables would be too large
 */
std::optional<Mapping> MapDense(const ml::Model& model,
                                const std::vector<Encoding>& features,
                                const Rows& samples,
                                const DensePlan& plan);

/// @return the class that a mapping from MapDense() gives the features' @p fields
size_t RunDense(const Mapping& mapping, std::vector<uint32_t> fields);

} // namespace ns3::innet::classifier

#endif // INNET_CLASSIFIER_MAPPING_H
