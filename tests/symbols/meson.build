executable('symbolize', 'symbolize.c', dependencies: [symbols_dep, engine_dep])
