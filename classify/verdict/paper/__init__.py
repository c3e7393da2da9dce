"""The paper's two tests: matrix domination, and Eqn. (8) with its solvers."""
