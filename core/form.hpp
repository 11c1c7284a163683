// Which of a linear map and its conjugate transpose is meant.
#pragma once

namespace krylane {

enum class Form : bool { plain, adjoint };

}  // namespace krylane
