"""Text as people and their programs save it gives the right numbers or, if it is ambiguous, a message."""

from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from problems import read_problem, write_problem
from support import settings

A = np.array([[4.0, -1, 0], [-2, 4, -1], [0, -1, 4]])
B = np.array([2.0, 3, 10])
TWO, Z = np.c_[B, [0.5, -1, 7]], B + 1j * np.array([0.5, -1, 7])
TRIPLETS = "1 1 4\n2 1 -2\n1 2 -1\n2 2 4\n3 2 -1\n2 3 -1\n3 3 4\n"
OCTAVE_A = f"# Created by Octave\n# name: A\n# type: sparse matrix\n# nnz: 7\n# rows: 3\n# columns: 3\n{TRIPLETS}\n\n"
OCTAVE_B = "# name: b\n# type: matrix\n# rows: 3\n# columns: 1\n 2\n 3\n 10\n\n\n"
OCTAVE_TEXT = "# name: title\n# type: string\n# elements: 1\n# length: 5\n1 2 3\n\n\n"
BOEING = """A title
             6             1             1             2             2
RUA                        3             3             7             0
(4I1)           (7I1)           (1P,4D9.2)          (3E8.1)
FG                         1             0
1368
1212323
 4.00D+00-2.00D+00-1.00D+00 0.40E 01
-1.00+000-1.00D+00 4.00D+00
 2.0E+00 3.0E+00 1.0E+01
 1.0E+00 2.0E+00 3.0E+00
"""


def vectors_of(krylane, text, *keys, a=A, expect=0):
    write_problem("p.h5", scipy.sparse.csr_matrix(a))
    Path("b").write_text(text)
    done = krylane.run("convert", "p.h5", "out.h5", "--rhs", "b", *settings(*keys), expect=expect)
    return done.stderr if expect else read_problem("out.h5")[1].tolist()


def problem_of(krylane, text, *keys):
    Path("in").write_text(text)
    krylane.run("convert", "in", "out.h5", *settings(*keys))
    a, b = read_problem("out.h5")
    return a.toarray().tolist(), b if b is None else b.tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('\ufeff"load, in N"\r\n2\r\n3\r\n10\r\n,\r\n', B),
        ("Load case 1\n-----\n2,\n3,\n10,\n", B),
        ("2,3,10", B),
        ("\t2\t\n\t3\t\n\t10\t\n", B),
        ("\t2\n3\n\t\t10\n", B),
        ("2; 3; 10\n", B),
        (",0\n0,2\n1,3\n2,10\n", B),
        ('"","x"\n"1",2\n"2",3\n"3",10\n', B),
        ("node value\n3 10\n1 2\n2 3\n", B),
        ("% from a script\n%%MatrixMarket matrix array real general\n3\n2\n3\n10\n", B),
        (OCTAVE_TEXT + OCTAVE_B, B),
        ("# name: b\n# type: int32 matrix\n# ndims: 2\n 3 2\n1\n3\n5\n2\n4\n6\n", np.arange(1, 7)),
        ("wind,snow\n2,0.5\n3,-1\n10,7\n", TWO),
        ("2\t3\t10\n0.5\t-1\t7\n", TWO),
        ("Re Im\n2 0.5\n3 -1\n10 7\n", Z),
        (",real,imag\n0,2,0.5\n1,3,-1\n2,10,7\n", Z),
        (" (2.0e+00+5.0e-01j)\n (3.0e+00+-1.0e+00j)\n (1.0e+01+7.0e+00j)\n", Z),
        ("2.0 + 0.5im\n3 - 1i\n( 10. , 7. )\n", Z),
        ("2+0.5i,3-1i,10+7i\n", Z),
        ("(2,0.5)\n(3,-1)\n(10,7)\n", Z),
        ("2 +0.5j\n3 -1j\n10+ 7j\n", Z),
        ("2 + 0.5im\t2 + 0im\n3 - 1im\t3 + 0im\n10 + 7im\t10 + 0im\n", np.c_[Z, B]),
        ('"x"\n"1" 2\n"2" 3\n"3" 10\n', B),
        ("# name: b\n# type: matrix\n2\n3\n10\n", B),
        ("(2+0.5j) (2+0j)\n(3-1j) (3+0j)\n(10+7j) (10+0j)\n", np.c_[Z, B]),
    ],
)
def test_vectors(krylane, text, expected):
    assert vectors_of(krylane, text) == expected.ravel().tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2,5\n3,25\n10,0\n", "its commas may separate columns or lie within numbers"),
        ("1,200.5\n3,400.0\n10,000\n", "its commas may separate columns or lie within numbers"),
        ("2,5;1\n3;2\n10;4\n", "b:1: '2,5;1' has commas that do not separate"),
        ('"2,5"\n"3"\n"10"\n', "b:1: '2,5' has commas that do not separate"),
        ("2\n3,5\n10\n", "b:2: '3,5' has 2 values, but line 1 has 1; write numbers with a decimal point"),
        ("2.0,1,1\n3.0,,1\n10.0,1,1\n", "b:2: a value is missing"),
        ("2 3 1O\n1 1 1\n", "b:1: '1O' is not a number"),
        ("nan\n2\n3\n10\n", "b:1: the value is 'nan'"),
        ("2.O\n3\n10\n", "its length is 2"),
        ("2\n3\n10\nend\n", "b:4: 'end' is not a number"),
        ("1 2\n2 3\n3 10\n", "its first column may number the rows"),
        ("node value\n1 2\n2 3\n7 10\n", "does not hold each row's number once"),
        ("A\tB\n\t1.5\n2.5\t\n\t3.5\n", "b:3: a value is missing"),
        ("1.5\t\t2\n2.5\t\t3\n\t3.5\t4\n", "b:3: a value is missing"),
        ("Kraft,N\n7,5\n2,5\n3,5\n", "its commas may separate"),
        ("b =\n\n 1.0e+03 *\n\n 1.5\n 2.5\n 3.5\n", "b:3: '*' is not a number"),
        ("1.5,#N/A\n2.5,#N/A\n3.5,#N/A\n", "b:1: '#N/A' is not a number"),
        ("0,1,2\n1.5,2.5,3.5\n", "b:1: this may be the names that pandas gives"),
        ("# nothing\n", "b: holds no values"),
    ],
)
def test_vectors_that_are_refused(krylane, text, expected):
    assert expected in vectors_of(krylane, text, expect=2)


def test_a_key_says_what_columns_are(krylane):
    numbered, parts = "1 2\n2 3\n3 10\n", "2 0.5\n3 -1\n10 7\n"
    assert vectors_of(krylane, numbered, "problem.text_columns=indexed") == B.tolist()
    assert vectors_of(krylane, numbered, "problem.text_columns=vectors") == [1, 2, 2, 3, 3, 10]
    assert "real and imaginary parts" in vectors_of(krylane, parts, a=1j * A, expect=2)
    assert vectors_of(krylane, parts, "problem.text_columns=parts", a=1j * A) == Z.tolist()


def test_a_row_may_be_longer_than_a_block(krylane):
    b = np.random.default_rng(1).random(250_000)
    assert vectors_of(krylane, ",".join(map(str, b.tolist())), a=scipy.sparse.identity(len(b))) == b.tolist()


@pytest.mark.parametrize(
    ("text", "a", "b"),
    [
        (TRIPLETS, A, None),
        ("row,col,value\n" + TRIPLETS.replace(" ", ","), A, None),
        (TRIPLETS + "3 3 0\n", A, None),
        ("col row value\n" + TRIPLETS, A.T, None),
        ('"i" "j" "x"\n"1" 1 1 4\n"2" 2 2 5\n', np.diag([4, 5]), None),
        ("My matrix\n%%MatrixMarket matrix coordinate real general\n3 3 7\n" + TRIPLETS, A, None),
        ("".join(reversed(TRIPLETS.splitlines(keepends=True))), A, None),
        (TRIPLETS.replace("\n", " 1\n"), A + 1j * (A != 0), None),
        ("0 0 4\n1 1 5\n", np.diag([4, 5]), None),
        ("1 1 4\n2 2 5\n3 3 6\n", np.diag([4, 5, 6]), None),
        ("4 1 1\n1 4 1\n2 1 4\n", np.array([[4, 1, 1], [1, 4, 1], [2, 1, 4]]), None),
        ("% mine\n\n# and more\n%%MatrixMarket matrix coordinate real general\n3 3 7\n" + TRIPLETS, A, None),
        (OCTAVE_A + OCTAVE_TEXT + OCTAVE_B, A, B),
        ("# name: T\n# type: matrix\n# rows: 7\n# columns: 3\n" + TRIPLETS, A, None),
        (
            "# name: D\n# type: complex diagonal matrix\n# rows: 2\n# columns: 2\n(1,2)\n(3,0)\n",
            np.diag([1 + 2j, 3]),
            None,
        ),
        (BOEING, A, B),
        (BOEING.replace("\n", "\r\n").lower(), A, B),
        (
            BOEING.replace("FG ", "M  ").replace("1             0\n", "1             2\n").partition(" 2.0E")[0]
            + "13\n13\n 2.0E+00 1.0E+01\n",
            A,
            np.array([2, 0, 10]),
        ),
        ("\n3 1 1 0\npsa 2 2 2 0\n(3I2) (2I2)\n 1 3 3\n 1 2\n", np.array([[1, 1], [1, 0]]), None),
        (
            "t\n3 1 1 1\ncha 2 2 2 0\n(3I2) (2I2) (4F4.1)\n 1 3 3\n 1 2\n 1.0 0.0 2.0 3.0\n",
            np.array([[1, 2 - 3j], [2 + 3j, 0]]),
            None,
        ),
        ("t\n3 1 1 1\niza 2 2 1 0\n(3I2) (1I2) (1I2)\n 1 2 2\n 2\n 5\n", np.array([[0, -5], [5, 0]]), None),
    ],
)
def test_matrices(krylane, text, a, b):
    assert problem_of(krylane, text) == (a.tolist(), b if b is None else b.tolist())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3 3 7\n" + TRIPLETS, "in:1: this may be the matrix's size"),
        ("3 3 9\n" + TRIPLETS[:-6], "in:1: this may be the matrix's size"),
        ("1 2 5\n2 3 1\n3 1 7\n", "may be 3 triplets or a dense matrix"),
        ("% note\n" + TRIPLETS.replace("3 2", "3.5 2"), "in:6: as `i j v` the row is 3.5"),
        (TRIPLETS.replace("1 1 4", "1 1 4.O"), "in:1: '4.O' is not a number"),
        (TRIPLETS + "1900000000 1 1\n", "claims 1900000000 rows"),
        ("# name: T\n# type: matrix\n# rows: 3\n# columns: 3\n1 1 4\n2 2 5\n1 2 1\n", "may be 3 triplets"),
        ("# Created by Octave\n# name: f\n# type: function handle\n" + OCTAVE_A, "save the file with -v7"),
        ("1 2\n3 4\n5 6\n", "makes no matrix"),
        (OCTAVE_A.replace("nnz: 7", "nnz: 6"), "in:13: there are more values"),
        (OCTAVE_A.replace("nnz: 7", "nnz: 8"), "ends within a variable"),
        (OCTAVE_A + OCTAVE_TEXT.replace("title", "b"), "in:/b: has the type 'string'"),
        ("# name: s\n# type: scalar struct\n" + OCTAVE_A, "save the file with -v7"),
        (BOEING.replace("RUA", "RUE"), "in:3: this matrix is a list of finite elements"),
        (BOEING.replace("1368", "1638"), "in:6: a column pointer is '3'"),
        (BOEING.replace("1212323", "1212324"), "in:7: the row is '4'"),
        (BOEING.replace(" 0.40E 01", "        4"), "in:8: '4' has no decimal point"),
        (BOEING.replace(" 0.40E 01", "      4.0"), "in:8: '4.0' has no exponent"),
        (BOEING.partition(" 2.0E")[0], "the file ends in its values"),
    ],
)
def test_matrices_that_are_refused(krylane, text, expected):
    Path("in").write_text(text)
    assert expected in krylane.refusal("solve", "in")


def test_a_key_settles_a_square_table(krylane):
    text = "1 2 5\n2 3 1\n3 1 7\n"
    assert problem_of(krylane, text, "problem.layout=coo")[0] == [[0, 5, 0], [0, 0, 1], [7, 0, 0]]
    assert problem_of(krylane, text, "problem.layout=csr")[0] == [[1, 2, 5], [2, 3, 1], [3, 1, 7]]


def test_scipys_harwell_boeing(krylane):
    a = scipy.sparse.random(40, 40, 0.2, "csc", random_state=1) - scipy.sparse.identity(40, format="csc")
    scipy.io.hb_write("a.rua", a)
    assert problem_of(krylane, Path("a.rua").read_text())[0] == a.toarray().tolist()
