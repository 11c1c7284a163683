// The scripts for sbatch. They are submitted from the study's folder, and their logs go to logs/ there.
#pragma once

#include "app/study/plan.hpp"

namespace krylane::app {

// Each throws InputError for a study.slurm that cannot be written into a script.
std::string run_script(const StudyPlan& plan, const StudyArguments& arguments);
std::string collect_script(const StudyPlan& plan, const StudyArguments& arguments);

Count jobs_of(const StudyPlan& plan);

}  // namespace krylane::app
