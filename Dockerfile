# docker build --build-arg ASSIGNMENT=kernels -t autograder .
# On Apple silicon, add --build-arg BASE_IMAGE=ubuntu:22.04: emulated code cannot be confined.
# The image holds the solutions: keep it private.
ARG BASE_IMAGE=gradescope/autograder-base
FROM ${BASE_IMAGE}
ARG ASSIGNMENT=kernels

# The same files, in the same places, as Gradescope unpacks from `grader bundle`.
COPY setup.sh run_autograder requirements.txt /autograder/source/
COPY grader /autograder/source/grader
COPY reference/${ASSIGNMENT} /autograder/source/reference/${ASSIGNMENT}
COPY tests/${ASSIGNMENT} /autograder/source/tests/${ASSIGNMENT}
# A pattern may match nothing, as long as another source is there: the template is optional.
COPY setup.sh student_templat[e] /autograder/templates/
RUN mkdir -p /autograder/source/student_template "/autograder/templates/${ASSIGNMENT}" \
    && mv "/autograder/templates/${ASSIGNMENT}" /autograder/source/student_template/ \
    && rm -r /autograder/templates \
    && install -m 755 /autograder/source/run_autograder /autograder/run_autograder \
    && bash /autograder/source/setup.sh
