project('report', 'c')
dependency('libframes')
