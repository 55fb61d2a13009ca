// SPDX-License-Identifier: GPL-2.0-only
//
// What a sweep says to Slurm, whose commands are scripts here, with a job that never ends.

#include "sweep-fixture.h"

namespace ns3::innet
{
namespace
{

using testing::HasSubstr;

class SbatchTest : public SweepFixture
{
  protected:
    void SetUp() override
    {
        Install("scontrol", "");
        Install("sbatch", R"(printf '[%s]' "$@" >>sent; echo >>sent; echo '7;far')");
        // Only the cluster "far" has the job, and squeue heads its answer with the cluster's name.
        Install(
            "squeue",
            R"(case "$*" in *--clusters=far*) echo 'CLUSTER: far'; test -e ended || echo 7;; esac)");
    }

    void Install(const std::string& name, const std::string& script) const
    {
        std::filesystem::permissions(m_folder.Write("bin/" + name, "#!/bin/sh\n" + script + "\n"),
                                     std::filesystem::perms::owner_all);
    }

    ProcessResult Submit(const std::string& words, const std::string& out = "s") const
    {
        ProcessOptions options;
        options.environment = {{"PATH", m_folder.GetPath("bin")}};
        return Call(
            MakeSweep({"--executor=slurm", "--detach", "--sbatch=" + words, "--out=" + out}),
            options);
    }
};

TEST_F(SbatchTest, WordsAreSplitAsAShellSplitsThem)
{
    const std::string words = R"(--comment="my test"  -C 'a&b c' x\ y "it's \"so\" \d" '' '\')";
    ASSERT_EQ(Submit(words).status, 0);
    EXPECT_THAT(Read("sent"), HasSubstr(Call({"sh", "-c", "printf '[%s]' " + words}).out));

    const ProcessResult refused = Submit("--comment='open", "t");
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr("--sbatch: a ' is not closed"));
    EXPECT_FALSE(Exists("t"));
}

TEST_F(SbatchTest, JobsOnAnotherClusterAreFoundAndNotSentAgain)
{
    int sweeps = 0;
    for (const char* words : {"-M far", "-Mfar", "--clusters=far", "--mem=1G"})
    {
        const std::string out = Concat('s', ++sweeps);
        ASSERT_EQ(Submit(words, out).status, 0);
        EXPECT_THAT(Submit(words, out).err, HasSubstr("Slurm still has jobs")) << words;
        EXPECT_THAT(Submit("", out).err, HasSubstr("Slurm still has jobs")) << words;
        EXPECT_EQ(Split(Trim(Read("sent")), '\n').size(), sweeps);
    }
    m_folder.Write("ended", "");
    EXPECT_THAT(Submit("-M far", "s1").err, HasSubstr("scancel --clusters=far --name="));
}

} // namespace
} // namespace ns3::innet
