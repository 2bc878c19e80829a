# docker build --build-arg ASSIGNMENT=kernels -t autograder .
# The image holds the solutions: keep it private.
ARG BASE_IMAGE=gradescope/autograder-base
FROM ${BASE_IMAGE}
ARG ASSIGNMENT=kernels

# The same files, in the same places, as Gradescope unpacks from `grader bundle`.
COPY setup.sh run_autograder requirements.txt /autograder/source/
COPY grader /autograder/source/grader
COPY reference/${ASSIGNMENT} /autograder/source/reference/${ASSIGNMENT}
COPY student_template/${ASSIGNMENT} /autograder/source/student_template/${ASSIGNMENT}
COPY tests/${ASSIGNMENT} /autograder/source/tests/${ASSIGNMENT}
RUN install -m 755 /autograder/source/run_autograder /autograder/run_autograder \
    && bash /autograder/source/setup.sh
