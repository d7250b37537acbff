# Edit config.yaml, then run `snakemake --cores N`. The rules are in workflow/.
include: "workflow/Snakefile"


rule study:
    default_target: True
    input:
        rules.all.input,
    localrule: True
