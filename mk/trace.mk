TC_LIBS += -lm
