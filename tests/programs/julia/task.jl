read_slot(slots, index) = slots[index]

function read_all(slots)
    @sync for index in 3:5
        @async read_slot(slots, index)
    end
end

read_all([1, 2, 3])
